//! Calls. The caller puts the receiver and arguments in a window, which becomes the callee's registers.

mod api;
mod bind;
mod block;
mod dispatch;
mod long;
mod missing;
mod plan;
mod redirect;
mod shape;
mod site;
mod spread;

pub use api::EvalMode;
pub(crate) use bind::bind_forwarding;
pub use block::Block;
pub(crate) use block::BlockUse;
pub(crate) use dispatch::{MethodCache, Step};
pub use plan::{Source, Strictness};
pub use redirect::{BoundMethod, new_method};
pub use shape::CallShape;
pub(crate) use shape::NameLists;
pub use site::{Action, CallSite, Target};
