//! Reads a derive's attribute, such as `#[component(maybe, requires(A))]`.
//!
//! No option is ignored: one that is unknown, repeated or misplaced is an error at its own tokens.

use crate::crate_name::crate_name;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, Meta, Path, Result, Token, Type, parenthesized, token};

/// The options that one type was given.
pub(crate) struct Options {
    given: Vec<(&'static str, Span)>,
    pub(crate) requires: Vec<Type>,
    library: Option<Path>,
}

impl Options {
    /// Reads every `#[attribute(..)]` of `input`. It may hold the `known` options, and `crate`.
    pub(crate) fn parse(input: &DeriveInput, attribute: &str, known: &[&'static str]) -> Result<Options> {
        let is_ours = |attr: &&Attribute| attr.path().is_ident(attribute);
        let marks_fields = known.contains(&"entities") && !matches!(input.data, Data::Union(_));
        for (attr, on_field) in inner_attributes(&input.data).into_iter().filter(|(attr, _)| is_ours(attr)) {
            if !(is_mark(attr, attribute) && marks_fields && on_field) {
                let message = match is_mark(attr, attribute) && marks_fields {
                    true => format!("`#[{attribute}(entities)]` marks a field; move it inside the variant"),
                    false => format!("`#[{attribute}(..)]` applies to the whole type; move it above `{}`", input.ident),
                };
                return Err(Error::new_spanned(attr, message));
            }
        }
        let mut options = Options { given: Vec::new(), requires: Vec::new(), library: None };
        for attr in input.attrs.iter().filter(is_ours) {
            if !matches!(attr.meta, Meta::List(_)) {
                return Err(Error::new_spanned(attr, format!("write `#[{attribute}(..)]` with {}", choices(known))));
            }
            attr.parse_nested_meta(|meta| {
                match known.iter().chain(&["crate"]).find(|name| meta.path.is_ident(name)) {
                    Some(name) => options.parse_one(name, &meta),
                    None => {
                        let name = meta.path.to_token_stream();
                        Err(meta
                            .error(format!("`#[{attribute}(..)]` has no option `{name}`; it takes {}", choices(known))))
                    }
                }
            })?;
        }
        Ok(options)
    }

    fn parse_one(&mut self, name: &'static str, meta: &ParseNestedMeta) -> Result<()> {
        if name != "requires" && self.has(name) {
            return Err(meta.error(format!("`{name}` is given twice; remove one")));
        }
        self.given.push((name, meta.path.require_ident()?.span()));
        match name {
            "requires" if meta.input.peek(token::Paren) => {
                let list;
                parenthesized!(list in meta.input);
                self.requires.extend(list.parse_terminated(Type::parse, Token![,])?);
            }
            "requires" => return Err(meta.error("list the components in parentheses: `requires(A, B)`")),
            "crate" => {
                let path = meta.value().and_then(Path::parse_mod_style);
                let advice = "give the path of transecs, without quotes: `crate = engine::ecs`";
                self.library = Some(path.map_err(|_| Error::new_spanned(&meta.path, advice))?);
            }
            _ if meta.input.is_empty() || meta.input.peek(Token![,]) => {}
            _ => return Err(meta.error(format!("`{name}` takes no value; write it alone, with a comma after it"))),
        }
        Ok(())
    }

    /// Where the option was written, if it was.
    pub(crate) fn span(&self, name: &str) -> Option<Span> {
        self.given.iter().find(|(given, _)| *given == name).map(|&(_, span)| span)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.span(name).is_some()
    }

    /// The path by which the user's crate reaches transecs.
    pub(crate) fn library(&self) -> TokenStream {
        match &self.library {
            Some(path) => path.to_token_stream(),
            None => {
                let name = Ident::new_raw(&crate_name(), Span::call_site());
                quote!(::#name)
            }
        }
    }
}

/// Whether this is `#[attribute(entities)]`, the one option that a field can have.
pub(crate) fn is_mark(attr: &Attribute, attribute: &str) -> bool {
    let options = attr.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated);
    attr.path().is_ident(attribute) && options.is_ok_and(|options| options.len() == 1 && options[0] == "entities")
}

/// The attributes of variants and fields, and whether each is a field's.
fn inner_attributes(data: &Data) -> Vec<(&Attribute, bool)> {
    let (variants, fields): (Vec<_>, Vec<_>) = match data {
        Data::Struct(data) => (Vec::new(), data.fields.iter().collect()),
        Data::Union(data) => (Vec::new(), data.fields.named.iter().collect()),
        Data::Enum(data) => (data.variants.iter().collect(), data.variants.iter().flat_map(|v| &v.fields).collect()),
    };
    let on_variants = variants.into_iter().flat_map(|variant| &variant.attrs).map(|attr| (attr, false));
    on_variants.chain(fields.into_iter().flat_map(|field| &field.attrs).map(|attr| (attr, true))).collect()
}

fn choices(known: &[&str]) -> String {
    match known {
        [] => "only `crate = path`".to_owned(),
        _ => format!("`{}` or `crate = path`", known.join("`, `")),
    }
}
