//! Picks vector instructions at run time for code that loops over a thread's lanes.

/// Defines a function whose body is compiled for each width of vector that the processor may have. Whatever the body
/// calls for its lanes must be `#[inline(always)]`. Other architectures get the one build, for their baseline.
#[macro_export]
macro_rules! vectorised {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$doc])*
        $visibility fn $name($($argument: $type),*) $(-> $result)? {
            #[inline(always)]
            fn portable($($argument: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
                fn avx512($($argument: $type),*) $(-> $result)? {
                    portable($($argument),*)
                }

                #[target_feature(enable = "avx2,fma")]
                fn avx2($($argument: $type),*) $(-> $result)? {
                    portable($($argument),*)
                }

                use std::is_x86_feature_detected as has;
                if has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl") {
                    // SAFETY: the processor has these features.
                    return unsafe { avx512($($argument),*) };
                }
                if has!("avx2") && has!("fma") {
                    // SAFETY: the processor has these features.
                    return unsafe { avx2($($argument),*) };
                }
            }
            portable($($argument),*)
        }
    };
}

/// A loop over lanes that an interpreter calls through a pointer. Many small functions compile far quicker than one
/// that holds them all. `run` and whatever it calls for its lanes must be `#[inline(always)]`.
pub trait LaneLoop<State, Operands> {
    fn run(state: &mut State, operands: &Operands);

    /// The build of `run` for the widest vectors that the processor has.
    fn widest() -> fn(&mut State, &Operands) {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
            fn avx512<L: LaneLoop<S, O> + ?Sized, S, O>(state: &mut S, operands: &O) {
                L::run(state, operands)
            }

            #[target_feature(enable = "avx2,fma")]
            fn avx2<L: LaneLoop<S, O> + ?Sized, S, O>(state: &mut S, operands: &O) {
                L::run(state, operands)
            }

            use std::is_x86_feature_detected as has;
            if has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl") {
                // SAFETY: the processor has these features.
                return |state, operands| unsafe { avx512::<Self, _, _>(state, operands) };
            }
            if has!("avx2") && has!("fma") {
                // SAFETY: the processor has these features.
                return |state, operands| unsafe { avx2::<Self, _, _>(state, operands) };
            }
        }
        Self::run
    }
}
