//! Treats a struct as the tuple of its fields, which is how `Bundle` and `QueryData` are derived.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Generics, Result, parse_quote};

/// The longest tuple for which the library implements its traits.
const LONGEST_TUPLE: usize = 16;

/// The fields of a struct. For an enum or a union, an error that ends with `advice`.
pub(crate) fn of_struct<'a>(input: &'a DeriveInput, derive: &str, advice: &str) -> Result<&'a Fields> {
    let keyword = match &input.data {
        Data::Struct(data) => return Ok(&data.fields),
        Data::Enum(data) => data.enum_token.span,
        Data::Union(data) => data.union_token.span,
    };
    Err(Error::new(keyword, format!("`{derive}` can be derived only for a struct; {advice}")))
}

/// Adds `type: bound` for each of `types`. A concrete type that fails it is then one error, at its own field.
pub(crate) fn bounded(mut generics: Generics, types: &[TokenStream], bound: &TokenStream) -> Generics {
    for ty in types {
        let locate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(ty.span()));
            token
        };
        let bound: TokenStream = bound.clone().into_iter().map(locate).collect();
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
    }
    generics
}

/// A tuple of types or patterns, in order, nested as deep as it takes to keep every level within the limit.
pub(crate) fn tuple(parts: &[TokenStream]) -> TokenStream {
    if parts.len() <= LONGEST_TUPLE {
        return quote!((#(#parts,)*));
    }
    tuple(&parts.chunks(LONGEST_TUPLE).map(tuple).collect::<Vec<_>>())
}
