//! The derive macros of transecs. Use them through that crate, which exports each beside its trait.
//!
//! Generated code names everything by its absolute path and needs only `core`, so it means the same in any scope.

#![forbid(unsafe_code)]

mod bundle;
mod crate_name;
mod fields;
mod handles;
mod options;
mod query_data;
mod stored;
mod system_param;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Implements `Component` for a struct or an enum.
///
/// Options go in `#[component(..)]`: `maybe`, `transient`, `tracked`, `immutable`, `indexed`, `entities`, `clone`,
/// `requires(A, B)` and `crate = path`. The trait describes them. `entities` can also mark a field.
#[proc_macro_derive(Component, attributes(component))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, stored::component)
}

/// Implements `Relation` for a struct or an enum.
///
/// Options go in `#[relation(..)]`: `exclusive`, `acyclic`, `despawn_sources`, `entities`, `clone` and `crate = path`.
/// The trait describes them. `entities` can also mark a field.
#[proc_macro_derive(Relation, attributes(relation))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    expand(input, stored::relation)
}

/// Implements `Bundle` for a struct whose fields are components or bundles.
///
/// Its one option is `#[bundle(crate = path)]`.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, bundle::bundle)
}

/// Implements `QueryData` for a struct whose fields are data terms.
///
/// For `Drawn<'a>` it also defines `DrawnItem<'w>` and `DrawnRead<'w>`, which queries yield. They have the same fields
/// as `Drawn`, and are one type if no field writes. Its one option is `#[query_data(crate = path)]`.
#[proc_macro_derive(QueryData, attributes(query_data))]
pub fn derive_query_data(input: TokenStream) -> TokenStream {
    expand(input, query_data::query_data)
}

/// Implements `SystemParam` for a struct whose fields are system parameters.
///
/// If no field writes, a condition can take it. Its one option is `#[system_param(crate = path)]`.
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    expand(input, system_param::system_param)
}

fn expand(input: TokenStream, derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    syn::parse(input).and_then(|input| derive(&input)).unwrap_or_else(syn::Error::into_compile_error).into()
}
