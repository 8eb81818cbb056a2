//! `#[derive(Trace)]`: visits every field that is not marked `#[plain]` or `#[weak]`, or a function pointer.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, Fields, Type, parse_quote};

fn is_visited(field: &Field) -> bool {
    let is_marked = field.attrs.iter().any(|mark| mark.path().is_ident("plain") || mark.path().is_ident("weak"));
    !is_marked && !matches!(field.ty, Type::BareFn(_))
}

fn arm(path: Tokens, fields: &Fields) -> Tokens {
    let visited = fields.iter().zip(fields.members()).filter(|(field, _)| is_visited(field));
    let (bindings, visits): (Vec<_>, Vec<_>) = visited
        .enumerate()
        .map(|(index, (field, member))| {
            let name = format_ident!("field_{index}", span = field.ty.span());
            (quote!(#member: #name), quote!(::boule_vm::Trace::trace(#name, _visitor);))
        })
        .unzip();
    quote!(#path { #(#bindings,)* .. } => { #(#visits)* })
}

pub fn expand(DeriveInput { ident, mut generics, data, .. }: DeriveInput) -> Tokens {
    let forms: Vec<(Tokens, &Fields)> = match &data {
        Data::Struct(item) => vec![(quote!(Self), &item.fields)],
        Data::Enum(item) => {
            let form = |syn::Variant { ident, .. }: &syn::Variant| quote!(Self::#ident);
            item.variants.iter().map(|variant| (form(variant), &variant.fields)).collect()
        }
        Data::Union(_) => return syn::Error::new(ident.span(), "a union cannot be traced").into_compile_error(),
    };
    let types = forms.iter().flat_map(|&(_, fields)| fields).filter(|field| is_visited(field)).map(|field| &field.ty);
    let arms = forms.iter().map(|(path, fields)| arm(path.clone(), fields));
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::boule_vm::Trace)));
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let are_plain = types.map(|ty| quote_spanned!(ty.span()=> <#ty as ::boule_vm::Trace>::IS_PLAIN));
    quote! {
        #[automatically_derived]
        impl #parameters ::boule_vm::Trace for #ident #arguments #conditions {
            const IS_PLAIN: bool = true #(&& #are_plain)*;

            #[inline]
            fn trace(&self, _visitor: &mut ::boule_vm::Visitor<'_, '_>) {
                match self { #(#arms)* }
            }
        }
    }
}
