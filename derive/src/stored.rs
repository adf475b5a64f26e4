//! `Component` and `Relation`: the two derives for types whose values the world stores.

use crate::{handles::Handles, options::Options};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Generics, Result, parse_quote, parse_quote_spanned};

pub(crate) fn component(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(
        input,
        "component",
        &["maybe", "transient", "tracked", "immutable", "indexed", "entities", "clone", "requires"],
    )?;
    let (library, handles) = (options.library(), Handles::find(input, &options, "component")?);
    let mode = match (options.has("immutable") || options.has("indexed"), options.has("tracked")) {
        (false, false) => quote!(ReadWrite),
        (false, true) => quote!(ReadWriteTracked),
        (true, false) => quote!(ReadOnly),
        (true, true) => quote!(ReadOnlyTracked),
    };
    if let Some(span) = options.span("requires").filter(|_| options.has("transient")) {
        let message = "a `transient` component cannot require others, since having it must change nothing else; \
                       remove `requires`, or insert them beside it";
        return Err(Error::new(span, message));
    }
    let maybe = if options.has("transient") { "transient" } else { "maybe" };
    let flags = flags(&options, &[(maybe, quote!(MAYBE)), ("transient", quote!(TRANSIENT))]);
    let required = &options.requires;
    let requires = (!required.is_empty()).then(|| {
        quote! {
            fn requires(__requirements: &mut #library::Requirements) {
                #(__requirements.add::<#required>();)*
            }
        }
    });
    let index = options.span("indexed").map(|span| {
        quote_spanned! {span=>
            const __INDEX: ::core::option::Option<#library::__private::NewIndex> =
                ::core::option::Option::Some(#library::__private::new_index::<Self>);
        }
    });
    let items = quote!(type Mode = #library::#mode; #flags #requires #index);
    let indexed = options.has("indexed").then(|| {
        let (name, generics) = (&input.ident, bounded(input, &options, &handles));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #parameters #library::Indexed for #name #arguments #bounds {
                const __DERIVED: () = ();
            }
        }
    });
    let component = implement(input, &options, &handles, &library, quote!(Component), items);
    Ok(quote!(#component #indexed))
}

pub(crate) fn relation(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(input, "relation", &["exclusive", "acyclic", "despawn_sources", "entities", "clone"])?;
    let constants =
        [("exclusive", quote!(EXCLUSIVE)), ("acyclic", quote!(ACYCLIC)), ("despawn_sources", quote!(DESPAWN_SOURCES))];
    let handles = Handles::find(input, &options, "relation")?;
    Ok(implement(input, &options, &handles, &options.library(), quote!(Relation), flags(&options, &constants)))
}

/// Sets the constant of each option that was given.
fn flags(options: &Options, constants: &[(&str, TokenStream)]) -> TokenStream {
    let given = constants.iter().filter(|(option, _)| options.has(option)).map(|(_, constant)| constant);
    quote!(#(const #given: ::core::primitive::bool = true;)*)
}

/// The type's generics, with the bounds that its options need.
fn bounded(input: &DeriveInput, options: &Options, handles: &Handles) -> Generics {
    let mut generics = storable(&input.generics);
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.extend(handles.bounds.iter().cloned());
    }
    if let Some(span) = options.span("clone") {
        generics.make_where_clause().predicates.push(parse_quote_spanned!(span=> Self: ::core::clone::Clone));
    }
    if options.has("indexed") && !generics.params.is_empty() {
        let bound = parse_quote!(Self: ::core::clone::Clone + ::core::cmp::Eq + ::core::hash::Hash);
        generics.make_where_clause().predicates.push(bound);
    }
    generics
}

/// The impl of either trait: its own `items`, and those that the two have in common.
fn implement(
    input: &DeriveInput,
    options: &Options,
    handles: &Handles,
    library: &TokenStream,
    name_of_trait: TokenStream,
    items: TokenStream,
) -> TokenStream {
    let (generics, map_entities) = (bounded(input, options, handles), &handles.constant);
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
            #map_entities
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
