//! `Component` and `Relation`: the two derives for types whose values the world stores.

use crate::options::Options;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Generics, Result, parse_quote, parse_quote_spanned};

pub(crate) fn component(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(input, "component", &["maybe", "tracked", "immutable", "clone", "requires"])?;
    let library = options.library();
    let mode = match (options.has("immutable"), options.has("tracked")) {
        (false, false) => quote!(ReadWrite),
        (false, true) => quote!(ReadWriteTracked),
        (true, false) => quote!(ReadOnly),
        (true, true) => quote!(ReadOnlyTracked),
    };
    let flags = flags(&options, &[("maybe", quote!(MAYBE))]);
    let required = &options.requires;
    let requires = (!required.is_empty()).then(|| {
        quote! {
            fn requires(__requirements: &mut #library::Requirements) {
                #(__requirements.add::<#required>();)*
            }
        }
    });
    let items = quote!(type Mode = #library::#mode; #flags #requires);
    Ok(implement(input, &options, &library, quote!(Component), items))
}

pub(crate) fn relation(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(input, "relation", &["exclusive", "acyclic", "despawn_sources", "clone"])?;
    let constants =
        [("exclusive", quote!(EXCLUSIVE)), ("acyclic", quote!(ACYCLIC)), ("despawn_sources", quote!(DESPAWN_SOURCES))];
    Ok(implement(input, &options, &options.library(), quote!(Relation), flags(&options, &constants)))
}

/// Sets the constant of each option that was given.
fn flags(options: &Options, constants: &[(&str, TokenStream)]) -> TokenStream {
    let given = constants.iter().filter(|(option, _)| options.has(option)).map(|(_, constant)| constant);
    quote!(#(const #given: ::core::primitive::bool = true;)*)
}

/// The impl of either trait: its own `items`, and those that the two have in common.
fn implement(
    input: &DeriveInput,
    options: &Options,
    library: &TokenStream,
    name_of_trait: TokenStream,
    items: TokenStream,
) -> TokenStream {
    let mut generics = storable(&input.generics);
    if let Some(span) = options.span("clone") {
        generics.make_where_clause().predicates.push(parse_quote_spanned!(span=> Self: ::core::clone::Clone));
    }
    let unit = matches!(&input.data, Data::Struct(data) if data.fields.is_empty()).then(|| {
        quote! {
            const UNIT: ::core::option::Option<fn() -> Self> = ::core::option::Option::Some(|| Self {});
        }
    });
    let name = &input.ident;
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #library::#name_of_trait for #name #arguments #bounds {
            #items
            #unit
            const CLONE: #library::Cloning<Self> = {
                use #library::__private::ProbeFallback as _;
                #library::__private::Probe::<Self>::best(
                    #library::__private::Probe::<Self>::IF_COPY,
                    #library::__private::Probe::<Self>::IF_CLONE,
                )
            };
        }
    }
}

/// Limits a generic impl to the arguments with which the world can store the type.
///
/// A concrete type gets no bound, so that one which cannot be stored is an error where it is defined.
pub(crate) fn storable(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    if !generics.params.is_empty() {
        let bound = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(bound);
    }
    generics
}
