// Each function is `double f(double *x, int n)` to the C program that checks it.
include!("case.rs");

fn indexing(x: &mut [f64]) -> f64 {
    let mut s = 0.0;
    for i in 1..x.len() {
        x[i] = x[i] * x[i - 1] + 0.5;
        s += 100.0 * (x[i] - x[i - 1].powi(2)).powi(2) + x[i].sqrt().ln();
    }
    x.swap(0, 3);
    s * x[0]
}

fn iterators(x: &mut [f64]) -> f64 {
    let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mass: f64 = x.iter().map(|v| (v - top).exp()).sum();
    let pairs: f64 = x.windows(2).map(|w| (w[0] * w[1]).tanh()).product();
    let mirror: f64 = x.iter().zip(x.iter().rev()).enumerate().map(|(i, (a, b))| a.powf(*b) * i as f64).sum();
    x.iter_mut().step_by(2).for_each(|v| *v = v.mul_add(*v, 1.0).abs());
    let chunks: f64 = x.chunks_exact(2).filter(|c| c[1] > 0.5).map(|c| c[0].atan2(c[1])).sum();
    top + mass.ln() + pairs + mirror + chunks
}

#[derive(Clone, Copy)]
struct Body {
    at: [f64; 2],
    hits: u32,
    mass: f64,
}

#[inline(never)]
fn kick(body: Body, by: f64) -> Option<Body> {
    let at = [body.at[1] * by, body.at[0].sin() + body.mass];
    (by > 0.5).then_some(Body { at, hits: body.hits + 1, ..body })
}

fn records(x: &mut [f64]) -> f64 {
    let mut bodies = [Body { at: [x[0], x[1]], hits: 1, mass: x[2] }; 3];
    for (i, v) in x.iter().enumerate() {
        if let Some(next) = kick(bodies[i % 3], *v) {
            bodies[(i + 1) % 3] = next;
        }
    }
    let mut copy = [0.0; 4];
    copy.copy_from_slice(&x[2..6]);
    copy.reverse();
    bodies.iter().map(|b| b.at[0] * b.at[1] * b.hits as f64 * copy[b.hits as usize % 4]).sum()
}

fn moves(x: &mut [f64]) -> f64 {
    let mut first = Body { at: [x[0], x[1]], hits: 0, mass: x[2] };
    let mut second = first;
    for v in x.iter() {
        first = kick(first, *v).unwrap_or(second);
        std::mem::swap(&mut first, &mut second);
    }
    first.at[0] * second.at[1] * first.hits as f64
}

#[no_mangle]
pub static CASES: [Case; 4] = [case!(indexing), case!(iterators), case!(records), case!(moves)];
