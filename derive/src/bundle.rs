//! The `Bundle` derive.
//!
//! It keeps the trait's safety contract by making `describe` and `put` from one list: each field's type, as a bundle,
//! in the order of declaration. And `put` leaves nothing of the struct to drop, since that would run the user's code in
//! the middle of a row: the struct may have no `Drop`, and no field that a later macro has added.

use crate::fields;
use crate::options::Options;
use crate::stored::storable;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, GenericParam, Result};

pub(crate) fn bundle(input: &DeriveInput) -> Result<TokenStream> {
    let library = Options::parse(input, "bundle", &[])?.library();
    let fields = fields::of_struct(input, "Bundle", "to store this type as one value, derive `Component`")?;
    let types: Vec<_> = fields.iter().map(|field| field.ty.to_token_stream()).collect();
    let members: Vec<_> = fields.members().collect();

    let generics = fields::bounded(storable(&input.generics), &types, &quote!(#library::Bundle));
    let captured = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(parameter) => parameter.lifetime.to_token_stream(),
        GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
            quote!(#ident)
        }
    });
    let put = (!fields.is_empty())
        .then(|| quote!(unsafe { (#(<#types as #library::Bundle>::put(self.#members, __sink),)*) }));
    let name = &input.ident;
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (own_parameters, _, own_bounds) = input.generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            trait ABundleMustNotImplementDrop {}
            impl<T: ::core::ops::Drop> ABundleMustNotImplementDrop for T {}
            impl #own_parameters ABundleMustNotImplementDrop for #name #arguments #own_bounds {}
        };

        #[automatically_derived]
        unsafe impl #parameters #library::Bundle for #name #arguments #bounds {
            fn describe(__each: &mut dyn ::core::ops::FnMut(#library::__private::Descriptor)) {
                #(<#types as #library::Bundle>::describe(__each);)*
            }

            #[inline(always)]
            unsafe fn put<__S: #library::__private::Sink>(
                self,
                __sink: &mut __S,
            ) -> impl ::core::marker::Sized + use<#(#captured,)* __S> {
                let Self { #(#members: _,)* } = self;
                #put
            }
        }
    })
}
