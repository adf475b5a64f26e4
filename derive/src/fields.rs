//! What the derives that treat a struct as the tuple of its fields have in common.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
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

/// Makes tokens independent of the struct: its lifetimes become `'static`, and `Self` is spelled out.
pub(crate) fn detach(tokens: TokenStream, input: &DeriveInput) -> TokenStream {
    with_lifetime(tokens, input, "static")
}

/// Like `detach`, but the struct's lifetimes become `lifetime`.
pub(crate) fn with_lifetime(tokens: TokenStream, input: &DeriveInput, lifetime: &str) -> TokenStream {
    let mut detached = TokenStream::new();
    let mut in_lifetime = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), with_lifetime(group.stream(), input, lifetime));
                inner.set_span(group.span());
                inner.to_tokens(&mut detached);
            }
            TokenTree::Ident(name)
                if in_lifetime && input.generics.lifetimes().any(|own| own.lifetime.ident == *name) =>
            {
                Ident::new(lifetime, name.span()).to_tokens(&mut detached);
            }
            TokenTree::Ident(name) if name == "Self" => {
                let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
                detached.extend(with_lifetime(quote!(#name #arguments), input, lifetime));
            }
            _ => token.to_tokens(&mut detached),
        }
        in_lifetime = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
    }
    detached
}
