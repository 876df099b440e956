// `case!(f)` makes the primal and both requests for a `fn(&mut [f64]) -> f64`.
extern "C" {
    static enzyme_dup: i32;
    static enzyme_const: i32;
    fn __enzyme_autodiff(f: *const (), ...);
    fn __enzyme_fwddiff(f: *const (), ...) -> f64;
}

#[repr(C)]
pub struct Case {
    primal: unsafe extern "C" fn(*mut f64, i32) -> f64,
    reverse: unsafe extern "C" fn(*mut f64, *mut f64, i32),
    forward: unsafe extern "C" fn(*mut f64, *mut f64, i32) -> f64,
}

macro_rules! case {
    ($f:ident) => {{
        unsafe extern "C" fn primal(x: *mut f64, n: i32) -> f64 {
            $f(std::slice::from_raw_parts_mut(x, n as usize))
        }
        unsafe extern "C" fn reverse(x: *mut f64, dx: *mut f64, n: i32) {
            __enzyme_autodiff($f as *const (), enzyme_dup, x, dx, enzyme_const, n as usize)
        }
        unsafe extern "C" fn forward(x: *mut f64, dx: *mut f64, n: i32) -> f64 {
            __enzyme_fwddiff($f as *const (), x, dx, n as usize)
        }
        Case { primal, reverse, forward }
    }};
}
