-- Ships fly, take hits, burn for a while and are repaired.
--
-- All that the game remembers is in the world, so a rewind or a load needs nothing from Lua. The top level only
-- defines things, and finds them again if the world has them already. `position` and `velocity` are Rust's.

world:define("hull", { points = "i32" }, { "tracked" })
world:define("burning", { frames = "i32", drag = "f32" }, { "maybe" })

local fleet = world:named("fleet")
world:named("member_of")
world:named("rises_from")

-- A query's function gets the chunk's entities, and then a column for each of `write`, `read` and `optional`.
local movers = world:query { write = { "position" }, read = { "velocity" }, optional = { "burning" } }
local damaged = world:query { read = { "hull" }, changed = { "hull" }, without = { "burning" } }
local fires = world:query { write = { "burning" } }

-- The host compares this with its own count of chunks. The game never reads it.
calls = 0

world:on_add("burning", function(ship)
  local smoke = world:spawn()
  world:set(smoke, "position", world:get(ship, "position"))
  world:link(smoke, "rises_from", ship)
end)

function start(count)
  for n = 1, count do
    local ship = world:spawn()
    world:set(ship, "position", { x = 0, y = n })
    world:set(ship, "velocity", { x = 1 + n % 3, y = 0.25 })
    world:set(ship, "hull", { points = 10 })
    world:link(ship, "member_of", fleet)
  end
end

local function move()
  movers:each(function(ships, position, velocity, burning)
    calls = calls + 1
    local drag = burning and burning:get("drag")
    for _, axis in ipairs { "x", "y" } do
      local at, speed = position:get(axis), velocity:get(axis)
      for row = 1, #ships do
        at[row] = at[row] + speed[row] * (drag and 1 - drag[row] or 1)
      end
      position:set(axis, at)
    end
  end)
end

local function shoot(frame)
  local ships = world:sources("member_of", fleet)
  for shot = 1, 4 do
    local ship = ships[(frame * 37 + shot) % #ships + 1]
    world:set(ship, "hull", { points = world:get(ship, "hull").points - 4 * shot })
  end
end

-- A query has the world to itself, so this and `burn` note what is to change, and change it afterwards.
-- After a load every hull counts as changed. That is harmless here, since only the points decide.
local function ignite()
  local wrecks = {}
  damaged:each(function(ships, hull)
    calls = calls + 1
    for row, points in ipairs(hull:get("points")) do
      if points <= 0 then wrecks[#wrecks + 1] = ships[row] end
    end
  end)
  for _, ship in ipairs(wrecks) do
    world:set(ship, "burning", { frames = 5, drag = 0.5 })
  end
end

local function burn()
  local out = {}
  fires:each(function(ships, burning)
    calls = calls + 1
    local frames = burning:get("frames")
    for row = 1, #ships do
      frames[row] = frames[row] - 1
      if frames[row] == 0 then out[#out + 1] = ships[row] end
    end
    burning:set("frames", frames)
  end)
  for _, ship in ipairs(out) do
    world:remove(ship, "burning")
    world:set(ship, "hull", { points = 10 })
    for _, smoke in ipairs(world:sources("rises_from", ship)) do world:despawn(smoke) end
  end
end

function update(frame)
  move()
  shoot(frame)
  ignite()
  burn()
end

-- How many ships are burning. Exactly those must have smoke.
function count_fires()
  local burning, count = {}, 0
  world:query { with = { "burning" } }:each(function(ships)
    for _, ship in ipairs(ships) do burning[ship], count = true, count + 1 end
  end)
  for _, ship in ipairs(world:sources("member_of", fleet)) do
    assert(#world:sources("rises_from", ship) == (burning[ship] and 1 or 0), "smoke without fire, or the reverse")
  end
  return count
end
