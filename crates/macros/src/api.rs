//! `#[api]` and `forward!`: functions of the C API. See `boule_capi::boundary` for their use.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{FnArg, Ident, ItemFn, LitStr, ReturnType, Token, Type, parse_quote};

use crate::method::outer_name;

pub type Aliases = Punctuated<Ident, Token![,]>;

fn parameter_types(function: &ItemFn) -> Vec<&Type> {
    let typed = function.sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(&*parameter.ty),
        FnArg::Receiver(_) => None,
    });
    typed.collect()
}

pub fn expand(aliases: Aliases, function: ItemFn) -> Tokens {
    let (name, types) = (&function.sig.ident, parameter_types(&function));
    let vm = types.first().and_then(|first| match first {
        Type::Reference(reference) if outer_name(&reference.elem) == "Vm" => Some(reference),
        _ => None,
    });
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (index, ty) in types.iter().skip(usize::from(vm.is_some())).enumerate() {
        let (first, second) = (format_ident!("first_{index}"), format_ident!("second_{index}"));
        if vm.is_none() {
            parameters.push(quote!(#first: #ty));
            arguments.push(quote!(#first));
        } else if matches!(&*outer_name(ty), "Args" | "Values" | "Bytes") {
            let pair = quote!(<#ty as crate::boundary::FromPair>);
            parameters.push(quote!(#first: #pair::First, #second: #pair::Second));
            arguments.push(quote!(#pair::from_pair(vm, #first, #second)?));
        } else {
            parameters.push(quote!(#first: <#ty as crate::boundary::FromC>::Raw));
            arguments.push(quote!(<#ty as crate::boundary::FromC>::from_c(vm, #first)?));
        }
    }
    let output: Type = match &function.sig.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    };
    let (result, body) = match vm {
        None => (quote!(#output), quote!(#name(#(#arguments),*))),
        Some(vm) => {
            let safepoint = vm.mutability.map(|_| quote!(crate::boundary::safepoint(vm)?;));
            let locals: Vec<Ident> = (0..arguments.len()).map(|index| format_ident!("argument_{index}")).collect();
            let body = quote!(crate::boundary::enter(|vm| {
                #safepoint
                #(let #locals = #arguments;)*
                crate::boundary::IntoC::into_c(#name(vm, #(#locals),*))
            }));
            (quote!(<#output as crate::boundary::IntoC>::Raw), body)
        }
    };
    let exports = std::iter::once(name).chain(&aliases).map(|exported| {
        let symbol = exported.to_string();
        quote! {
            const _: () = {
                #[unsafe(export_name = #symbol)]
                #[allow(unused_unsafe, clippy::too_many_arguments)]
                unsafe extern "C" fn exported(#(#parameters),*) -> #result {
                    // SAFETY: the extension keeps the contract that the function's header states.
                    unsafe { #body }
                }
            };
        }
    });
    quote!(#[allow(non_snake_case)] #function #(#exports)*)
}

/// `rb_name | rb_alias(first, second: Type) -> Type = "Target";`
struct Forward {
    names: Punctuated<Ident, Token![|]>,
    parameters: Vec<(Ident, Type)>,
    output: Type,
    target: Option<LitStr>,
}

fn parse_parameter(input: ParseStream<'_>) -> syn::Result<(Ident, Type)> {
    let name = input.parse()?;
    let is_typed = input.parse::<Option<Token![:]>>()?.is_some();
    Ok((name, if is_typed { input.parse()? } else { parse_quote!(::boule_vm::Value) }))
}

impl Parse for Forward {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let names = Punctuated::parse_separated_nonempty(input)?;
        let list;
        syn::parenthesized!(list in input);
        let parameters = list.parse_terminated(parse_parameter, Token![,])?.into_iter().collect();
        let has_output = input.parse::<Option<Token![->]>>()?.is_some();
        let output = if has_output { input.parse()? } else { parse_quote!(::boule_vm::Value) };
        let target = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { names, parameters, output, target })
    }
}

impl Forward {
    fn expand(self) -> Tokens {
        let Self { names, parameters, output, target } = self;
        let mut names = names.into_iter();
        let name = names.next();
        let target = target.map_or_else(|| format!(".__{}", quote!(#name)), |target| target.value());
        let (lists, singles): (Vec<_>, Vec<_>) = parameters.iter().partition(|(_, ty)| outer_name(ty) == "Args");
        let singles = singles.iter().map(|(name, _)| name);
        let rest = lists.first().map_or(quote!(&[]), |(name, _)| quote!(#name.0));
        let declared = parameters.iter().map(|(name, ty)| quote!(#name: #ty));
        let function = parse_quote! {
            #[inline(always)]
            fn #name(vm: &mut ::boule_vm::Vm, #(#declared),*) -> ::boule_vm::Result<#output> {
                static CACHE: crate::boundary::TargetCache = crate::boundary::TargetCache::new();
                let leading = [#(crate::boundary::Argument::to_value(#singles, vm)),*];
                let answer = CACHE.call(vm, #target, &leading, #rest)?;
                crate::boundary::Answer::from_answer(vm, answer)
            }
        };
        expand(names.collect(), function)
    }
}

pub fn expand_forwards(input: ParseStream<'_>) -> syn::Result<Tokens> {
    Ok(input.parse_terminated(Forward::parse, Token![;])?.into_iter().map(Forward::expand).collect())
}
