-- Each mistake must be an ordinary Lua error that names the component and gives the reason.

local function refused(name, reason, mistake)
  local ok, problem = pcall(mistake)
  assert(not ok, "a mistake was accepted: " .. reason)
  local message = tostring(problem):match("[^\n]*"):gsub("runtime error: ", "")
  assert(message:find("`" .. name .. "`", 1, true) and message:find(reason, 1, true), message)
  print("  " .. message)
end

local ship, dead = world:sources("member_of", world:named("fleet"))[1], world:spawn()
world:despawn(dead)
local points = world:get(ship, "hull").points

refused("hull", "no field `pionts`", function() world:set(ship, "hull", { pionts = 1 }) end)
refused("hull", "not a string", function() world:set(ship, "hull", { points = "many" }) end)
refused("hull", "not 0.5", function() world:set(ship, "hull", { points = 0.5 }) end)
refused("position", "unknown field `z`", function() world:set(ship, "position", { x = 0, y = 0, z = 0 }) end)
refused("hull", "not alive", function() world:set(dead, "hull", { points = 1 }) end)
refused("hull", "no entity", function() world:get("ship", "hull") end)
refused("shield", "is defined", function() world:get(ship, "shield") end)

local many = {}
for n = 1, 20000 do many["field" .. n] = "f32" end
refused("nothing", "size 0", function() world:define("nothing", {}) end)
refused("huge", "at most", function() world:define("huge", many) end)
refused("hull", "8 bytes", function() world:define("hull", { points = "i32", most = "i32" }, { "tracked" }) end)
refused("hull", "other fields", function() world:define("hull", { points = "f32" }, { "tracked" }) end)

local function each(terms, visit)
  return function() world:query(terms):each(visit) end
end
local reads, writes, kept = { read = { "hull" } }, { write = { "hull" } }, nil
refused("hull", "another term", each({ write = { "hull" }, read = { "hull" } }, function() end))
refused("burning", "not tracked", each({ changed = { "burning" } }, function() end))
refused("hull", "only reads", each(reads, function(_, hull) hull:set("points", hull:get("points")) end))
refused("hull", "length 0", each(writes, function(_, hull) hull:set("points", {}) end))
refused("burning", "a query is running", each(reads, function(ships) world:remove(ships[1], "burning") end))
world:query(reads):each(function(_, hull) kept = hull end)
refused("hull", "chunk has ended", function() kept:get("points") end)

assert(world:get(ship, "hull").points == points, "a mistake has changed the world")
