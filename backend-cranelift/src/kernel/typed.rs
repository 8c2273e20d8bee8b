//! Calls whose types are checked once, so that each call only compares lengths.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use tightloop_interfaces::{Element, ElementType, Scalar, Trap, TrapKind};

use super::bind::Frame;
use super::plain::{PlainFrame, Plan, Words};
use super::{Kernel, Signature};

/// A [`Kernel`] that takes the tuple `P` and returns `R`. A call takes no lock and allocates nothing, unless the
/// program itself allocates or writes a global, or the call has a deadline.
pub struct Typed<P, R = ()> {
    kernel: Kernel,
    plan: Option<Plan>,
    types: PhantomData<fn(P) -> R>,
}

/// Among [`ParamTypes`], this stands for `&[T]`.
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// Among [`ParamTypes`], this stands for `&mut [T]`, which the kernel may also read.
#[derive(Debug)]
pub struct Out<T>(PhantomData<T>);

/// A tuple of up to 16 [`Element`]s, [`In`]s and [`Out`]s.
pub trait ParamTypes: sealed::Params {}

/// An [`Element`], or a tuple of up to 16.
pub trait Results: sealed::Results {}

impl<P: sealed::Params> ParamTypes for P {}
impl<R: sealed::Results> Results for R {}

mod sealed {
    use super::{ElementType, Frame, PlainFrame, Signature, Trap};

    pub trait Param {
        type Argument<'a>;
        /// The type of an element and, for a slice, whether it is mutable.
        const TYPE: (ElementType, Option<bool>);
        fn bind(argument: Self::Argument<'_>, frame: &mut Frame<'_>) -> Result<(), Trap>;
        /// Whether the argument fits.
        fn push(argument: &mut Self::Argument<'_>, frame: &mut PlainFrame<'_>) -> bool;
    }

    pub trait Params {
        type Arguments<'a>;
        fn check(signature: &Signature) -> Result<(), Trap>;
        fn bind(arguments: Self::Arguments<'_>, frame: &mut Frame<'_>) -> Result<(), Trap>;
        fn push(arguments: &mut Self::Arguments<'_>, frame: &mut PlainFrame<'_>) -> bool;
    }

    pub trait Results {
        const TYPES: &[ElementType];
        fn read(words: &[u64]) -> Self;
    }
}

impl Kernel {
    /// Checks the types of the parameters and results once, for the cheapest calls.
    pub fn typed<P: ParamTypes, R: Results>(&self) -> Result<Typed<P, R>, Trap> {
        let signature = self.signature();
        P::check(signature).map_err(|trap| self.locate(trap))?;
        let fits = |(stated, &given): (Option<ElementType>, _)| stated.is_some_and(|stated| stated.accepts(given));
        if signature.results().len() != R::TYPES.len() || !signature.results().zip(R::TYPES).all(fits) {
            let given: Vec<_> = R::TYPES.iter().map(ElementType::to_string).collect();
            let message = format!("{signature} does not return ({})", given.join(", "));
            return Err(self.locate(signature.place.mark(Trap::new(TrapKind::Argument, message))));
        }
        Ok(Typed { kernel: self.clone(), plan: Plan::new(signature), types: PhantomData })
    }
}

impl<P: ParamTypes, R: Results> Typed<P, R> {
    /// Calls the kernel with a tuple of scalars and slices.
    #[inline(always)]
    pub fn call(&self, mut arguments: P::Arguments<'_>) -> Result<R, Trap> {
        let mut words: Words = [const { MaybeUninit::uninit() }; _];
        let Some(plan) = &self.plan else { return self.call_by_signature(arguments) };
        let mut frame = PlainFrame::new(plan, &mut words);
        if !P::push(&mut arguments, &mut frame) {
            return self.call_by_signature(arguments);
        }
        // A narrow result fills only part of its word.
        let first_result = frame.push(&[0; 16][..R::TYPES.len()]);
        let (kernel, frame) = (&self.kernel, words.as_mut_ptr().cast());
        // SAFETY: `Kernel::typed` has checked the number and types of the arguments, and the plan their places and
        // lengths. Their borrows outlive this call.
        let outcome = unsafe {
            match kernel.unguarded {
                Some(entry) => kernel.execute(entry, 0, frame, kernel.quota(), |_| Ok(())),
                None => kernel.enter_guarded(kernel.export(), frame, kernel.quota(), |_| Ok(())),
            }
        };
        outcome.map_err(|trap| kernel.locate(trap))?;
        // SAFETY: these words were filled above.
        Ok(R::read(unsafe { words[first_result..][..R::TYPES.len()].assume_init_ref() }))
    }

    #[inline(never)]
    fn call_by_signature(&self, arguments: P::Arguments<'_>) -> Result<R, Trap> {
        // SAFETY: `Kernel::typed` has checked the number and types of the arguments, whose borrows outlive this call.
        let outcome = unsafe { self.kernel.invoke(self.kernel.export(), |frame| P::bind(arguments, frame), R::read) };
        outcome.map_err(|trap| self.kernel.locate(trap))
    }

    /// The kernel itself.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }
}

impl<P, R> Clone for Typed<P, R> {
    fn clone(&self) -> Self {
        Typed { kernel: self.kernel.clone(), plan: self.plan.clone(), types: PhantomData }
    }
}

impl<P, R> fmt::Debug for Typed<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernel.fmt(f)
    }
}

impl<T: Element> sealed::Param for In<T> {
    type Argument<'a> = &'a [T];
    const TYPE: (ElementType, Option<bool>) = (T::TYPE, Some(false));

    #[inline]
    fn bind(slice: &[T], frame: &mut Frame<'_>) -> Result<(), Trap> {
        frame.bind_slice(std::ptr::from_ref(slice).cast_mut())
    }

    #[inline(always)]
    fn push(slice: &mut &[T], frame: &mut PlainFrame<'_>) -> bool {
        frame.push_slice(std::ptr::from_ref(*slice).cast_mut())
    }
}

impl<T: Element> sealed::Param for Out<T> {
    type Argument<'a> = &'a mut [T];
    const TYPE: (ElementType, Option<bool>) = (T::TYPE, Some(true));

    #[inline]
    fn bind(slice: &mut [T], frame: &mut Frame<'_>) -> Result<(), Trap> {
        frame.bind_slice(slice)
    }

    #[inline(always)]
    fn push(slice: &mut &mut [T], frame: &mut PlainFrame<'_>) -> bool {
        frame.push_slice(*slice)
    }
}

#[inline]
fn element<T: Element>(bits: u64) -> T {
    Scalar::from_bits(T::TYPE, bits).get().expect("a scalar is of its own type")
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl sealed::Param for $ty {
            type Argument<'a> = $ty;
            const TYPE: (ElementType, Option<bool>) = (<$ty as Element>::TYPE, None);

            #[inline]
            fn bind(scalar: $ty, frame: &mut Frame<'_>) -> Result<(), Trap> {
                frame.bind_scalar(scalar.into());
                Ok(())
            }

            #[inline(always)]
            fn push(scalar: &mut $ty, frame: &mut PlainFrame<'_>) -> bool {
                frame.push(&[Scalar::from(*scalar).bits()]);
                true
            }
        }

        impl sealed::Results for $ty {
            const TYPES: &[ElementType] = &[<$ty as Element>::TYPE];

            #[inline]
            fn read(words: &[u64]) -> Self {
                element(words[0])
            }
        }
    )*};
}

scalars!(bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64);

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $value:ident $($rest:ident)*) => { tuples!(@one $first $value $($rest)*); tuples!($($rest)*); };
    (@one $($ty:ident $value:ident)*) => {
        impl<$($ty: sealed::Param),*> sealed::Params for ($($ty,)*) {
            type Arguments<'a> = ($($ty::Argument<'a>,)*);

            fn check(signature: &Signature) -> Result<(), Trap> {
                let types: &[(ElementType, Option<bool>)] = &[$($ty::TYPE),*];
                signature.check_call(types.len())?;
                types.iter().enumerate().try_for_each(|(at, &(ty, is_mutable))| signature.check_type(at, ty, is_mutable))
            }

            #[inline]
            fn bind(($($value,)*): Self::Arguments<'_>, _frame: &mut Frame<'_>) -> Result<(), Trap> {
                $($ty::bind($value, _frame)?;)*
                Ok(())
            }

            #[inline(always)]
            fn push(($($value,)*): &mut Self::Arguments<'_>, _frame: &mut PlainFrame<'_>) -> bool {
                true $(&& $ty::push($value, _frame))*
            }
        }

        impl<$($ty: Element),*> sealed::Results for ($($ty,)*) {
            const TYPES: &[ElementType] = &[$($ty::TYPE),*];

            #[inline]
            #[allow(clippy::unused_unit)]
            fn read(words: &[u64]) -> Self {
                let &[$($value),*] = words else { unreachable!("each result has one word") };
                ($(element::<$ty>($value),)*)
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
