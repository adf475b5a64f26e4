//! Registers bundles: each one's components, and the components that those require.
//!
//! No bundle names a component twice. All bundles that consist of the same single component share one id.

use super::Store;
use super::home::Home;
use super::records::Records;
use crate::base::ids::{BundleId, ComponentId, EdgeId};
use crate::base::table_index::TableIndex;
use crate::component::bundle::Unpacked;
use crate::component::descriptor::{Descriptor, Requirement, Requirements};
use alloc::{boxed::Box, vec::Vec};
use core::{any::TypeId, marker::PhantomData};

#[derive(Default)]
pub(crate) struct BundleInfo {
    /// The bundle's own components, in the order in which it writes its values.
    pub(crate) components: Box<[ComponentId]>,
    /// The components that those require, transitively, and that are not in the bundle.
    pub(crate) required: Box<[(ComponentId, Requirement)]>,
    /// Whether any own or required component has hooks or an index, so that user code runs after a change.
    pub(crate) hooked: bool,
    /// Whether an insert only has to write the values: the bundle requires nothing, and has no indexed component.
    pub(super) is_plain: bool,
    /// Whether any of `components` is maybe.
    pub(super) has_maybes: bool,
    pub(super) home: Home,
    /// The bundle's edges, indexed by the table that they start from.
    pub(super) inserts: TableIndex<EdgeId>,
    pub(super) removals: TableIndex<EdgeId>,
}

impl BundleInfo {
    /// The bundle's own components, followed by the required ones.
    pub(crate) fn all(&self) -> impl Iterator<Item = ComponentId> + Clone {
        self.components.iter().copied().chain(self.required.iter().map(|&(component, _)| component))
    }

    pub(super) fn has_hooks(&self, records: &Records) -> bool {
        self.all().any(|component| records[component].hooked || records[component].is_indexed())
    }
}

impl Store {
    /// Finds or registers the bundle `B`. Panics if it names a type twice. `name` is used in that message.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn bundle_id<B: Unpacked>(&mut self, _: PhantomData<B>, name: &str) -> BundleId {
        let known = self.edges.by_type.get(TypeId::of::<B>());
        known.unwrap_or_else(|| self.register_bundle(TypeId::of::<B>(), name, B::describe))
    }

    #[cold]
    fn register_bundle(&mut self, type_id: TypeId, name: &str, describe: fn(&mut dyn FnMut(Descriptor))) -> BundleId {
        let mut components = Vec::new();
        describe(&mut |descriptor| {
            let component = self.register_type(descriptor);
            assert!(!components.contains(&component), "the bundle `{name}` names `{}` twice", descriptor.name);
            components.push(component);
        });
        let bundle = match *components {
            [component] => self.single_bundle(component),
            _ => self.add_bundle(components.into()),
        };
        self.edges.by_type.insert(type_id, Some(bundle));
        bundle
    }

    /// Finds or registers the bundle that has only `component`. Panics unless the record `is_nameable`.
    #[inline]
    pub(crate) fn single_bundle(&mut self, component: ComponentId) -> BundleId {
        self.records[component].single_bundle.unwrap_or_else(|| {
            assert!(self.records[component].is_nameable());
            let bundle = self.add_bundle([component].into());
            *self.records[component].single_bundle.insert(bundle)
        })
    }

    #[cold]
    fn add_bundle(&mut self, components: Box<[ComponentId]>) -> BundleId {
        let mut requirements = Requirements(Vec::new());
        components.iter().for_each(|&component| (self.records[component].descriptor.requires)(&mut requirements));
        let required =
            requirements.0.into_iter().map(|required| (self.register_type(*required.descriptor()), required));
        let required = required.filter(|(component, _)| !components.contains(component)).collect();

        let has_maybes = components.iter().any(|&component| self.records[component].descriptor.storage.maybe);
        let home = Home::new(components.len());
        let mut info = BundleInfo { components, required, has_maybes, home, ..BundleInfo::default() };
        info.hooked = info.has_hooks(&self.records);
        info.is_plain = info.required.is_empty() && !info.all().any(|component| self.records[component].is_indexed());
        let bundle = self.edges.free.pop().unwrap_or_else(|| {
            self.edges.bundles.push(BundleInfo::default());
            BundleId::new(self.edges.bundles.len() - 1)
        });
        self.edges.bundles[bundle.index()] = info;
        bundle
    }
}
