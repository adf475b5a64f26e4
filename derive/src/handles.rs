//! The `entities` option: which fields of a stored type hold handles that follow copies and moves.

use crate::options::{Options, is_mark};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, WherePredicate, parse_quote};

#[derive(Default)]
pub(crate) struct Handles {
    /// The trait's `MAP_ENTITIES`, if anything is marked.
    pub(crate) constant: TokenStream,
    /// The bounds that a generic type needs for `MAP_ENTITIES` to compile.
    pub(crate) bounds: Vec<WherePredicate>,
}

impl Handles {
    pub(crate) fn find(input: &DeriveInput, options: &Options, attribute: &str) -> Result<Handles> {
        let shapes: Vec<(TokenStream, &Fields)> = match &input.data {
            Data::Struct(data) => vec![(quote!(Self), &data.fields)],
            Data::Enum(data) => (data.variants.iter().map(|variant| (&variant.ident, &variant.fields)))
                .map(|(name, fields)| (quote!(Self::#name), fields))
                .collect(),
            Data::Union(_) => Vec::new(),
        };
        let mut marked = Vec::new();
        for (path, fields) in &shapes {
            let fields = fields.members().zip(*fields);
            let fields = fields.filter(|(_, field)| field.attrs.iter().any(|attr| is_mark(attr, attribute)));
            marked.extend(fields.map(|(member, field)| (path, member, &field.ty)));
        }
        if marked.is_empty() && !options.has("entities") {
            return Ok(Handles::default());
        }

        let library = options.library();
        let [value, field, map] = ["value", "field", "map"].map(|name| format_ident!("__{name}"));
        let (mut body, mut bounds) = (TokenStream::new(), Vec::new());
        if let Some(span) = options.span("entities") {
            if !marked.is_empty() {
                return Err(Error::new(span, "`entities` is on both the type and a field; keep one of them"));
            }
            body = quote_spanned!(span=> <Self as #library::MapEntities>::map_entities(#value, #map););
            bounds.push(parse_quote!(Self: #library::MapEntities));
        }
        for (path, member, ty) in marked {
            let call = quote_spanned!(ty.span()=> <#ty as #library::MapEntities>::map_entities(#field, #map));
            body.extend(quote! {
                #[allow(irrefutable_let_patterns)]
                if let #path { #member: #field, .. } = #value {
                    #call;
                }
            });
            bounds.push(parse_quote!(#ty: #library::MapEntities));
        }
        let constant = quote! {
            const MAP_ENTITIES: ::core::option::Option<
                fn(&mut Self, &mut dyn ::core::ops::FnMut(#library::Entity) -> #library::Entity),
            > = ::core::option::Option::Some(|#value, #map| { #body });
        };
        Ok(Handles { constant, bounds })
    }
}
