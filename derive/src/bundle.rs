//! The `Bundle` derive: a conversion to the nested tuple of the struct's fields.
//!
//! It emits only safe code, so no name that the user's crate captures can do more than fail to compile.

use crate::fields;
use crate::options::Options;
use crate::stored::storable;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Result};

pub(crate) fn bundle(input: &DeriveInput) -> Result<TokenStream> {
    let library = Options::parse(input, "bundle", &[])?.library();
    let fields = fields::of_struct(input, "Bundle", "to store this type as one value, derive `Component`")?;
    let types: Vec<_> = fields.iter().map(|field| field.ty.to_token_stream()).collect();
    let members: Vec<_> = fields.members().collect();
    let unpack = |(ty, member)| quote!(<#ty as #library::Bundle>::__unpack(self.#member));
    let unpacked: Vec<_> = types.iter().zip(&members).map(unpack).collect();
    let tuple = (!fields.is_empty()).then(|| fields::tuple(&unpacked));

    let generics = fields::bounded(storable(&input.generics), &types, &quote!(#library::Bundle));
    let name = &input.ident;
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (own_parameters, _, own_bounds) = input.generics.split_for_impl();
    Ok(quote! {
        // The language allows a `Drop` if every field is `Copy`. It would run when the bundle is inserted.
        const _: () = {
            trait ABundleMustNotImplementDrop {}
            impl<T: ::core::ops::Drop> ABundleMustNotImplementDrop for T {}
            impl #own_parameters ABundleMustNotImplementDrop for #name #arguments #own_bounds {}
        };

        #[automatically_derived]
        impl #parameters #library::Bundle for #name #arguments #bounds {
            #[inline]
            fn __unpack(self) -> impl #library::__private::Unpacked {
                // This pattern fails to compile if an attribute macro adds a field after the derive has run.
                let Self { #(#members: _,)* } = self;
                #tuple
            }
        }
    })
}
