//! Newtypes for indexes into dense arrays. Users never see them. `u32::MAX` is never an id, so it can mean "none".

/// A position in a dense array.
pub(crate) trait DenseId: Copy {
    fn from_raw(raw: u32) -> Self;
    fn raw(self) -> u32;
}

/// The raw value that stands for no id.
pub(crate) const NO_ID: u32 = u32::MAX;

macro_rules! dense_ids {
    ($($(#[$doc:meta])* $name:ident, $plural:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(u32);

        impl $name {
            #[inline]
            pub(crate) const fn new(index: usize) -> Self {
                assert!(index < NO_ID as usize, concat!("a world holds at most 2^32 - 1 ", $plural));
                Self(index as u32)
            }

            #[inline]
            pub(crate) const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl DenseId for $name {
            #[inline]
            fn from_raw(raw: u32) -> Self {
                Self(raw)
            }

            #[inline]
            fn raw(self) -> u32 {
                self.0
            }
        }
    )*};
}

dense_ids! {
    /// A component's record.
    ComponentId, "components";
    /// A table. Ids rise in the order in which tables were made, which is the order of iteration.
    TableId, "tables";
    /// One of a record's columns.
    ColumnId, "columns of one component";
    /// A row of a table, and of each of its columns.
    Row, "rows in one table";
    /// A set of components that is inserted or removed together.
    BundleId, "bundles";
    /// A cached move between two tables.
    EdgeId, "edges";
    /// Where a table's entry begins in a query's cache.
    EntryId, "tables";
    /// A relation's record.
    RelationId, "relations";
    /// The position of a value in a pool.
    Handle, "links of one relation";
    /// A node of a schedule, or a gate in the graph of their order.
    Vertex, "systems";
}

impl ComponentId {
    /// A record without columns, which stands in for every type that the world has not seen.
    pub(crate) const UNKNOWN: Self = Self(0);
    /// Keeps the entities that stand for Rust types in tables of their own.
    pub(crate) const TYPE_MARK: Self = Self(1);
    /// The built-in `Disabled`.
    pub(crate) const DISABLED: Self = Self(2);
}

impl TableId {
    /// The table of ordinary entities without components.
    pub(crate) const EMPTY: Self = Self(0);
    /// The table of type entities without components.
    pub(crate) const TYPES: Self = Self(1);
}
