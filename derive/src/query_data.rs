//! The `QueryData` derive: it fetches the tuple of the struct's fields, and moves its parts into named fields.
//!
//! `DrawnItem` and `DrawnRead` are aliases of one hidden struct that is generic over the type of each field. So the two
//! are the same type exactly when every field's two forms are, which is what makes a query read-only.

use crate::fields::{self, detach};
use crate::options::Options;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Fields, GenericParam, Result};

pub(crate) fn query_data(input: &DeriveInput) -> Result<TokenStream> {
    let library = Options::parse(input, "query_data", &[])?.library();
    let fields = fields::of_struct(input, "QueryData", "for terms that may be absent, use `Option` fields")?;
    let name = &input.ident;
    let row = format_ident!("__{}Fields", name, span = proc_macro2::Span::call_site());
    let row_struct = row_struct(input, fields, &row);

    let types: Vec<_> = fields.iter().map(|field| detach(field.ty.to_token_stream(), input)).collect();
    let members: Vec<_> = fields.members().collect();
    let values: Vec<_> = (0..fields.len()).map(|i| format_ident!("__value{i}").into_token_stream()).collect();
    let (tuple, pattern) = (fields::tuple(&types), fields::tuple(&values));

    let form = |form: &str| {
        let form = format_ident!("{form}");
        quote!(#row<#(<#types as #library::QueryData>::#form<'__w>),*>)
    };
    let (item, read) = (form("Item"), form("Read"));
    let item_alias = alias(input, "Item", "What a query for [`{}`] yields.", &item);
    let read_alias = alias(input, "Read", "What a query for [`{}`] yields when it only reads.", &read);
    let generics = fields::bounded(input.generics.clone(), &types, &quote!(#library::QueryData));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #row_struct
        #item_alias
        #read_alias

        #[automatically_derived]
        impl #parameters #library::QueryData for #name #arguments #bounds {
            type Item<'__w> = #item;
            type Read<'__w> = #read;
            type Fetch = <#tuple as #library::QueryData>::Fetch;

            #[inline(always)]
            fn item<'__w>(__raw: #library::__private::RawItem<'__w, Self>) -> Self::Item<'__w> {
                // The struct is never built, so nothing else would count as a use of its fields.
                let _ = |__terms: &Self| { #(let _ = __terms.#members;)* };
                let #pattern = <#tuple as #library::QueryData>::item(__raw);
                #row { #(#members: #values),* }
            }

            #[inline(always)]
            fn read<'__w>(__raw: #library::__private::RawRead<'__w, Self>) -> Self::Read<'__w> {
                let #pattern = <#tuple as #library::QueryData>::read(__raw);
                #row { #(#members: #values),* }
            }
        }
    })
}

/// The hidden struct. It has the user's field names, documentation and visibility.
fn row_struct(input: &DeriveInput, fields: &Fields, row: &Ident) -> TokenStream {
    let types: Vec<_> = (0..fields.len()).map(|i| format_ident!("__F{i}")).collect();
    let declared = fields.iter().zip(&types).map(|(field, ty)| {
        let docs = field.attrs.iter().filter(|attr| attr.path().is_ident("doc"));
        let (visibility, name, colon) = (&field.vis, &field.ident, &field.colon_token);
        quote!(#(#docs)* #visibility #name #colon #ty)
    });
    let title = input.ident.unraw().to_string();
    let members = fields.members();
    let (body, debug) = if let Fields::Unnamed(_) = fields {
        (quote!((#(#declared),*);), quote!(debug_tuple(#title) #(.field(&self.#members))*))
    } else {
        let labels = fields.iter().flat_map(|field| &field.ident).map(|name| name.unraw().to_string());
        (quote!({ #(#declared),* }), quote!(debug_struct(#title) #(.field(#labels, &self.#members))*))
    };
    let visibility = &input.vis;
    let non_exhaustive = input.attrs.iter().find(|attr| attr.path().is_ident("non_exhaustive"));
    quote! {
        #[doc(hidden)]
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #non_exhaustive
        #visibility struct #row<#(#types),*> #body

        #[automatically_derived]
        impl<#(#types: ::core::fmt::Debug),*> ::core::fmt::Debug for #row<#(#types),*> {
            fn fmt(&self, __formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __formatter.#debug.finish()
            }
        }
    }
}

/// Names `target` after the struct. The alias takes the world's lifetime in place of all the struct's own.
fn alias(input: &DeriveInput, suffix: &str, doc: &str, target: &TokenStream) -> TokenStream {
    let (visibility, name) = (&input.vis, &input.ident);
    let alias = format_ident!("{}{suffix}", name, span = proc_macro2::Span::call_site().located_at(name.span()));
    let doc = doc.replace("{}", &name.unraw().to_string());
    let parameters = input.generics.params.iter().filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    let bounds = &input.generics.where_clause;
    // The bounds are not enforced, but a field's type may need them to resolve `T::Associated`.
    let allow = (parameters.clone().next().is_some() || bounds.is_some()).then(|| quote!(#[allow(type_alias_bounds)]));
    let generics = detach(quote!(<'__w, #(#parameters),*> #bounds), input);
    quote! {
        #[doc = #doc]
        #allow
        #visibility type #alias #generics = #target;
    }
}
