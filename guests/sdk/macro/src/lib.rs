//! The `#[helix::pipeline]` attribute. Use it through the `helix-sdk` crate.

use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ItemFn, Type, parse_macro_input};

const SIGNATURE: &str = "a pipeline is `async fn name(exchange: Exchange, out: &Output) -> helix::Result<()>`";

/// Exports an async function as the component's pipeline, and leaves it callable from tests.
///
/// With `tool = Arguments` (feature `tool`), agents can use the pipeline as a tool: the type's doc comment describes
/// it to the model, and its `JsonSchema` describes the arguments.
#[proc_macro_attribute]
pub fn pipeline(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut arguments: Option<Type> = None;
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("tool") {
            return Err(option.error("the only option is `tool = ArgumentsType`"));
        }
        arguments = Some(option.value()?.parse()?);
        Ok(())
    });
    parse_macro_input!(options with parser);
    let function = parse_macro_input!(item as ItemFn);

    let signature = &function.sig;
    if signature.asyncness.is_none() || signature.inputs.len() != 2 {
        let mistake = syn::Error::new_spanned(signature, SIGNATURE).into_compile_error();
        return quote!(#function #mistake).into();
    }
    let name = &signature.ident;
    let start = quote_spanned!(signature.span()=> ::helix::__private::start(__exchange, #name));
    let description = match arguments {
        Some(arguments) => quote!(::core::option::Option::Some(::helix::describe::<#arguments>())),
        None => quote!(::core::option::Option::None),
    };
    quote! {
        #function

        const _: () = {
            struct __Pipeline;

            impl ::helix::__private::Guest for __Pipeline {
                async fn run(__exchange: ::helix::Exchange) -> ::helix::__private::Chunks {
                    #start
                }

                fn describe() -> ::core::option::Option<::helix::ToolDescription> {
                    #description
                }
            }

            #[cfg(target_arch = "wasm32")]
            ::helix::__private::bindings::export!(__Pipeline with_types_in ::helix::__private::bindings);

            // A native build exports nothing, and would call the function dead.
            let _ = <__Pipeline as ::helix::__private::Guest>::run;
        };
    }
    .into()
}
