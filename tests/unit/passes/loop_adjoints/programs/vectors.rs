// `Vec` and enums. Each function is `double f(double *x, int n)` to the C program that checks it.
include!("case.rs");

fn growing(x: &mut [f64]) -> f64 {
    let mut v = Vec::new();
    for (i, a) in x.iter().enumerate() {
        v.push(a * x[(i + 1) % x.len()]);
    }
    v.extend_from_slice(x);
    v.insert(2, v[5] * v[9]);
    v.remove(0);
    v.shrink_to_fit();
    v.iter().fold(0.0, |s, a| (s * a).sin() + a)
}

fn collected(x: &mut [f64]) -> f64 {
    let squares: Vec<f64> = x.iter().map(|a| a * a).collect();
    let mut large: Vec<f64> = squares.iter().copied().filter(|a| *a > 0.3).collect();
    let mut zeros = vec![0.0; large.len()];
    zeros[1] = squares.clone()[0];
    std::mem::swap(&mut zeros, &mut large);
    zeros.iter().zip(&large).map(|(a, b)| a * (b + a)).sum()
}

fn nested(x: &mut [f64]) -> f64 {
    let mut rows = vec![vec![x[0]; 2]; 3];
    for (i, a) in x.iter().enumerate() {
        let last = *rows[i % 3].last().unwrap();
        rows[i % 3].push(last * a + 1.0);
    }
    rows.iter().map(|row| row.iter().product::<f64>()).sum()
}

#[derive(Clone, Copy)]
enum Number {
    Whole(i64),
    Real(f64),
    Pair(f64, f64),
    Small(u8),
}

#[inline(never)]
fn value(number: Number) -> f64 {
    match number {
        Number::Whole(n) => (n + 1) as f64,
        Number::Real(a) => a * a,
        Number::Pair(a, b) => a * b,
        Number::Small(n) => n as f64,
    }
}

fn numbers(x: &mut [f64]) -> f64 {
    let mut all = Vec::new();
    for (i, &a) in x.iter().enumerate() {
        all.push(match i % 4 {
            0 => Number::Whole(i as i64),
            1 => Number::Real(a),
            2 => Number::Pair(a, x[0]),
            _ => Number::Small(i as u8),
        });
    }
    all.into_iter().fold(1.0, |s, each| s.sin() * value(each) + 1.0)
}

enum Expression {
    Constant(f64),
    Sine(Box<Expression>),
    Product(Box<Expression>, Box<Expression>),
}

fn evaluate(expression: &Expression) -> f64 {
    match expression {
        Expression::Constant(a) => *a,
        Expression::Sine(a) => evaluate(a).sin(),
        Expression::Product(a, b) => evaluate(a) * evaluate(b),
    }
}

fn tree(x: &mut [f64]) -> f64 {
    let mut stack = vec![Expression::Constant(x[0])];
    for (i, &a) in x.iter().enumerate() {
        stack.push(Expression::Constant(a + 1.0));
        let top = Box::new(stack.pop().unwrap());
        let new = match i % 3 {
            0 => Expression::Sine(top),
            _ => Expression::Product(top, Box::new(stack.pop().unwrap())),
        };
        stack.push(new);
    }
    stack.iter().map(evaluate).sum()
}

#[inline(never)]
fn checked_root(a: f64) -> Result<f64, usize> {
    if a > 0.6 { Ok(a.sqrt()) } else { Err((a * 10.0) as usize) }
}

fn results(x: &mut [f64]) -> f64 {
    let roots: Vec<Option<f64>> = x.iter().map(|&a| checked_root(a).ok()).collect();
    let first = checked_root(x[0]).unwrap_or_else(|n| n as f64 * x[1]);
    roots.iter().fold(first, |s, root| s * root.unwrap_or(x[2]))
}

#[no_mangle]
pub static CASES: [Case; 6] =
    [case!(growing), case!(collected), case!(nested), case!(numbers), case!(tree), case!(results)];
