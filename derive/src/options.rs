//! Reads a derive's attribute, such as `#[component(maybe, requires(A))]`.
//!
//! No option is ignored: one that is unknown, repeated or misplaced is an error at its own tokens.

use crate::crate_name::crate_name;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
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
        if let Some(attr) = inner_attributes(&input.data).into_iter().find(is_ours) {
            let message = format!("`#[{attribute}(..)]` applies to the whole type; move it above `{}`", input.ident);
            return Err(Error::new_spanned(attr, message));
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

/// The attributes of variants and fields.
fn inner_attributes(data: &Data) -> Vec<&Attribute> {
    match data {
        Data::Struct(data) => data.fields.iter().flat_map(|field| &field.attrs).collect(),
        Data::Union(data) => data.fields.named.iter().flat_map(|field| &field.attrs).collect(),
        Data::Enum(data) => (data.variants.iter())
            .flat_map(|variant| variant.attrs.iter().chain(variant.fields.iter().flat_map(|field| &field.attrs)))
            .collect(),
    }
}

fn choices(known: &[&str]) -> String {
    match known {
        [] => "only `crate = path`".to_owned(),
        _ => format!("`{}` or `crate = path`", known.join("`, `")),
    }
}
