//! `#[method]`: declares a native method once, beside its code. See `boule_vm::native` for its use.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{FnArg, Ident, ItemFn, LitStr, Path, ReturnType, Token, Type, parse_macro_input};

#[derive(Default)]
struct Declaration {
    owner: String,
    names: Vec<LitStr>,
    placement: Option<Ident>,
    intrinsic: Option<Ident>,
    mutates: bool,
    reads_frame: bool,
    returns_self: bool,
    borrows: Vec<Ident>,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let owner: Path = input.parse()?;
        let owner = owner.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>().join("::");
        let mut declaration = Self { owner, ..Self::default() };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            if input.peek(LitStr) {
                declaration.names.push(input.parse()?);
                continue;
            }
            let option: Ident = input.parse()?;
            match option.to_string().as_str() {
                "private" => declaration.placement = Some(format_ident!("Private")),
                "singleton" => declaration.placement = Some(format_ident!("Singleton")),
                "module_function" => declaration.placement = Some(format_ident!("ModuleFunction")),
                "mutates" => declaration.mutates = true,
                "returns_self" => declaration.returns_self = true,
                "frame" => declaration.reads_frame = true,
                "borrows" => {
                    let list;
                    syn::parenthesized!(list in input);
                    declaration.borrows.extend(list.parse_terminated(Ident::parse, Token![,])?);
                }
                "intrinsic" => {
                    input.parse::<Token![=]>()?;
                    declaration.intrinsic = Some(input.parse()?);
                }
                _ => return Err(syn::Error::new(option.span(), "unknown option")),
            }
        }
        Ok(declaration)
    }
}

/// The last path segment of a type: `Option` for `Option<i64>`.
pub fn outer_name(ty: &Type) -> String {
    if let Type::Group(from_macro) = ty {
        return outer_name(&from_macro.elem);
    }
    let Type::Path(path) = ty else { return String::new() };
    path.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// How the parameters after the receiver are filled from a call.
#[derive(Default)]
struct Signature {
    required: usize,
    optional: usize,
    rest: bool,
    keywords: bool,
    whole_call: bool,
    arguments: Vec<Tokens>,
}

impl Signature {
    fn add(&mut self, ty: &Type) {
        let index = self.required + self.optional;
        let argument = match outer_name(ty).as_str() {
            "Option" => {
                self.optional += 1;
                quote!(call.optional(vm, #index)?)
            }
            "Rest" => {
                self.rest = true;
                quote!(call.rest(#index))
            }
            "Keywords" => {
                self.keywords = true;
                quote!(call.keywords())
            }
            "Arguments" => {
                self.whole_call = true;
                quote!(call.arguments_from(#index))
            }
            "Block" => quote!(call.block()),
            _ => {
                self.required += 1;
                quote!(call.required(vm, #index)?)
            }
        };
        self.arguments.push(argument);
    }
}

pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let Declaration { owner, names, placement, intrinsic, mutates, reads_frame, returns_self, borrows } =
        parse_macro_input!(attribute);
    let function = parse_macro_input!(item as ItemFn);
    let name = &function.sig.ident;

    let mut signature = Signature::default();
    for input in function.sig.inputs.iter().skip(2) {
        if let FnArg::Typed(parameter) = input {
            signature.add(&parameter.ty);
        }
    }
    let Signature { required, optional, rest, keywords, whole_call, arguments } = signature;
    let most = if rest || whole_call { usize::MAX } else { required + optional };
    let arity = if most == required && !keywords { required as i32 } else { -1 };
    let prepare = match (whole_call, keywords) {
        (true, _) => quote!(call.expect_leading(vm, #required)?;),
        (false, true) => quote!(call.expect_positional(vm, #required, #most)?;),
        (false, false) => quote!(call.expect_without_keywords(vm, #required, #most)?;),
    };
    let frozen_check = mutates.then(|| quote!(vm.prepare_change(call.receiver())?;));
    let fallible = matches!(&function.sig.output, ReturnType::Type(_, ty) if outer_name(ty) == "Result");
    let propagate = fallible.then(|| quote!(?));
    let discard = returns_self.then(|| quote!(let (_, result) = (result, call.receiver());));
    let placement = placement.unwrap_or_else(|| format_ident!("Public"));
    let intrinsic = intrinsic.unwrap_or_else(|| format_ident!("None"));
    // A name of its own tells it apart in profiles, and in the list that orders the binary.
    let entry = format_ident!("enter_{}", name);
    let locals: Vec<Ident> = (0..arguments.len()).map(|index| format_ident!("argument_{index}")).collect();

    quote! {
        #function

        const _: () = {
            use ::boule_vm::class as __native;

            #[inline(always)]
            fn __invoke(vm: &mut ::boule_vm::Vm, call: __native::NativeCall) -> ::boule_vm::Result<::boule_vm::Value> {
                #prepare
                #frozen_check
                let receiver = ::boule_vm::FromValue::from_value(vm, call.receiver())?;
                #(let #locals = #arguments;)*
                let result = #name(vm, receiver, #(#locals),*) #propagate;
                #discard
                Ok(::boule_vm::IntoValue::into_value(result, vm))
            }

            extern "C" fn #entry(vm: &mut ::boule_vm::Vm, call: __native::NativeCall) -> ::boule_vm::Outcome {
                __invoke(vm, call).into()
            }

            #[::boule_vm::linkme::distributed_slice(::boule_vm::native::METHODS)]
            #[linkme(crate = ::boule_vm::linkme)]
            static DECLARATION: __native::NativeMethod = __native::NativeMethod {
                module: module_path!(),
                owner: #owner,
                names: &[#(#names),*],
                placement: __native::Placement::#placement,
                arity: #arity,
                intrinsic: __native::Intrinsic::#intrinsic,
                reads_frame: #reads_frame,
                borrows: __native::Borrows { #(#borrows: true,)* ..__native::Borrows::NOTHING },
                entry: #entry,
            };
        };
    }
    .into()
}
