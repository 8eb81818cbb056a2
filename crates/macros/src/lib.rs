//! The macros of `boule_vm` and `boule_capi`, which document their use.

mod api;
mod method;
mod trace;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn method(attribute: TokenStream, item: TokenStream) -> TokenStream {
    method::expand(attribute, item)
}

#[proc_macro_derive(Trace, attributes(plain, weak))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    trace::expand(syn::parse_macro_input!(item)).into()
}

#[proc_macro_attribute]
pub fn api(aliases: TokenStream, item: TokenStream) -> TokenStream {
    api::expand(syn::parse_macro_input!(aliases with api::Aliases::parse_terminated), syn::parse_macro_input!(item))
        .into()
}

#[proc_macro]
pub fn forward(list: TokenStream) -> TokenStream {
    syn::parse_macro_input!(list with api::expand_forwards).into()
}
