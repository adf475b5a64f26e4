//! The `SystemParam` derive: each item of the trait delegates to the fields, as the impl for a tuple does.
//!
//! The fields' states are kept in a struct of their own, so that a public parameter can have fields of private types.
//! That struct has no lifetime, so each field's type is written in two forms: `kept`, with every lifetime replaced by
//! `'static`, names its state, and `lent`, with the lifetime of the world's borrow, names the value that a system gets.

use crate::fields::{self, detach, with_lifetime};
use crate::options::Options;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, GenericParam, Generics, Index, Result, parse_quote};

pub(crate) fn system_param(input: &DeriveInput) -> Result<TokenStream> {
    let library = Options::parse(input, "system_param", &[])?.library();
    let fields = fields::of_struct(input, "SystemParam", "for parameters that take turns, use a `ParamSet` field")?;
    let param = quote!(#library::SystemParam);

    if let Some(field) = fields.iter().find(|field| calls_macro(field.ty.to_token_stream())) {
        return Err(Error::new_spanned(
            &field.ty,
            "the type of a field cannot call a macro; name it with a type alias",
        ));
    }
    let kept: Vec<_> = fields.iter().map(|field| detach(field.ty.to_token_stream(), input)).collect();
    let lent: Vec<_> = fields.iter().map(|field| with_lifetime(field.ty.to_token_stream(), input, "__a")).collect();
    let members: Vec<_> = fields.members().collect();
    let labels = members.iter().map(|member| member.to_token_stream().to_string());
    let positions: Vec<_> = (0..fields.len()).map(Index::from).collect();
    let defaults = fields.iter().map(|_| quote!(::core::default::Default::default()));
    let (name, item) = (&input.ident, with_lifetime(quote!(Self), input, "__a"));

    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!('static)));
    // A bound on a generic field would keep the compiler from seeing what that field's item is.
    let concrete: Vec<_> = kept.iter().filter(|&ty| !is_generic(ty.clone(), &generics)).cloned().collect();
    let generics = fields::bounded(generics, &concrete, &param);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let state_generics = without_lifetimes(&generics, input)?;
    let (state_parameters, state_arguments, state_bounds) = state_generics.split_for_impl();
    let types = generics.type_params().map(|parameter| &parameter.ident);

    // A false bound on a concrete type is an error. Under `for<..>` it only means that the impl does not apply.
    let mut read_only = generics.clone();
    let read_only = read_only.make_where_clause();
    for ty in &kept {
        read_only.predicates.push(parse_quote!(for<'__unused> #ty: #library::ReadOnlySystemParam));
    }

    Ok(quote! {
        const _: () = {
            pub struct __State #state_parameters (
                #(<#kept as #param>::State,)*
                ::core::marker::PhantomData<fn(#(&#types),*)>,
            ) #state_bounds;

            #[automatically_derived]
            impl #state_parameters ::core::default::Default for __State #state_arguments #state_bounds {
                fn default() -> Self {
                    __State(#(#defaults,)* ::core::marker::PhantomData)
                }
            }

            #[automatically_derived]
            unsafe impl #parameters #library::__private::Derived for #name #arguments #bounds {}

            #[automatically_derived]
            impl #parameters #param for #name #arguments #bounds {
                type Item<'__a> = #item;
                type State = __State #state_arguments;
                const RUNS: ::core::primitive::u64 = 0 #(+ <#kept as #param>::RUNS)*;
                const LENDS_WORLD: ::core::primitive::bool = false #(|| <#kept as #param>::LENDS_WORLD)*;
                const BUFFERS: ::core::primitive::bool = false #(|| <#kept as #param>::BUFFERS)*;

                fn declare(__uses: &mut #library::__private::Uses) {
                    #(__uses.field::<Self, #kept>(#labels);)*
                }

                #[inline]
                fn bind(__state: &mut Self::State, __world: &mut #library::World) {
                    #(<#kept as #param>::bind(&mut __state.#positions, __world);)*
                }

                fn rewind_with(__state: &mut Self::State, __world: &mut #library::World) {
                    #(<#kept as #param>::rewind_with(&mut __state.#positions, __world);)*
                }

                #[inline(always)]
                fn check(__state: &Self::State, __world: &#library::World) -> #library::Result<()> {
                    #(<#kept as #param>::check(&__state.#positions, __world)?;)*
                    ::core::result::Result::Ok(())
                }

                #[inline(always)]
                unsafe fn fetch<'__a>(
                    __state: &'__a mut Self::State,
                    __world: &'__a #library::World,
                    __runs: &mut impl #library::__private::Runs,
                ) -> Self::Item<'__a> {
                    #name {
                        #(#members: unsafe {
                            #library::__private::fetch_field::<#kept, #lent>(&mut __state.#positions, __world, __runs)
                        }),*
                    }
                }

                fn buffers(__state: &mut Self::State, __each: &mut dyn ::core::ops::FnMut(&mut #library::Commands)) {
                    #(<#kept as #param>::buffers(&mut __state.#positions, __each);)*
                }
            }

            #[automatically_derived]
            impl #parameters #library::ReadOnlySystemParam for #name #arguments #read_only {}
        };
    })
}

/// The type and const parameters, with their bounds.
fn without_lifetimes(generics: &Generics, input: &DeriveInput) -> Result<Generics> {
    let parameters = generics.params.iter().filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    let mut kept: Generics = syn::parse2(detach(quote!(<#(#parameters),*>), input))?;
    kept.where_clause = syn::parse2(detach(generics.where_clause.to_token_stream(), input))?;
    Ok(kept)
}

/// Whether a type names a type or const parameter.
fn is_generic(ty: TokenStream, generics: &Generics) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Group(group) => is_generic(group.stream(), generics),
        TokenTree::Ident(name) => {
            generics.type_params().any(|own| own.ident == name) || generics.const_params().any(|own| own.ident == name)
        }
        _ => false,
    })
}

/// Whether a type contains a macro call. The derive writes each field's type several times, and a macro could expand
/// differently each time. `fetch_field` is sound only if all the copies are the same type.
fn calls_macro(ty: TokenStream) -> bool {
    let tokens: Vec<_> = ty.into_iter().collect();
    tokens.iter().enumerate().any(|(position, token)| match (&tokens[..position], token) {
        ([.., TokenTree::Punct(mark)], TokenTree::Group(_)) if mark.as_char() == '!' => true,
        (_, TokenTree::Group(group)) => calls_macro(group.stream()),
        _ => false,
    })
}
