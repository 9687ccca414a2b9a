//! The types that formats 1 and 2 stored, and how each becomes today's.
//!
//! Postcard goes by position, so the fields and variants here never change. When one of today's types gains a field,
//! the frozen type says after a `+` what an old trail has there; the expression can use the old fields.

/// `Name as Today { fields } + { new fields }`
macro_rules! structs {
    ($($name:ident as $today:path { $($field:ident: $type:ty,)* } $(+ { $($new:ident: $value:expr,)* })?)*) => {$(
        #[derive(serde::Deserialize)]
        pub struct $name {
            $($field: $type,)*
        }

        impl Frozen for $name {
            type Today = $today;

            fn upgrade(self) -> $today {
                let $name { $($field),* } = self;
                $today { $($($new: $value,)*)? $($field: $field.upgrade(),)* }
            }
        }
    )*};
}

/// `Name as Today { variants }`, in which a tuple's items have names too.
macro_rules! enums {
    ($($name:ident as $today:path {
        $($variant:ident $(($($item:ident: $item_type:ty),*))? $({ $($field:ident: $type:ty),* })?,)*
    })*) => {$(
        #[derive(Clone, serde::Deserialize)]
        pub enum $name {
            $($variant $(($($item_type),*))? $({ $($field: $type),* })?,)*
        }

        impl Frozen for $name {
            type Today = $today;

            fn upgrade(self) -> $today {
                type Today = $today;
                match self {$(
                    $name::$variant $(($($item),*))? $({ $($field),* })? => {
                        Today::$variant $(($($item.upgrade()),*))? $({ $($field: $field.upgrade()),* })?
                    }
                )*}
            }
        }
    )*};
}

pub mod ledger;
pub mod program;

use ir::ids::*;
use serde::de::DeserializeOwned;

/// The last format that these types read.
pub const LAST_VERSION: u32 = 2;

pub trait Frozen: DeserializeOwned {
    type Today;

    fn upgrade(self) -> Self::Today;
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl Frozen for $type {
            type Today = $type;

            fn upgrade(self) -> $type {
                self
            }
        }
    )*};
}

unchanged!(
    bool,
    u32,
    i32,
    String,
    StepId,
    PassId,
    GlobalId,
    BlockId,
    InstId,
    NodeId,
    TextId,
    ShapeId,
    LoopId,
    AnnotationId
);

impl<T: Frozen> Frozen for Vec<T> {
    type Today = Vec<T::Today>;

    fn upgrade(self) -> Self::Today {
        self.into_iter().map(T::upgrade).collect()
    }
}

impl<T: Frozen> Frozen for Option<T> {
    type Today = Option<T::Today>;

    fn upgrade(self) -> Self::Today {
        self.map(T::upgrade)
    }
}

impl<A: Frozen, B: Frozen> Frozen for (A, B) {
    type Today = (A::Today, B::Today);

    fn upgrade(self) -> Self::Today {
        (self.0.upgrade(), self.1.upgrade())
    }
}
