// Collections, formatting, trait objects, threads and a caught panic, all from the standard library.
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc;

fn words(seed: u64, count: usize) -> impl Iterator<Item = String> {
    let mut state = seed;
    (0..count).map(move |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (0..2 + (state >> 62)).map(|i| (b'a' + (state >> (30 + 3 * i) & 7) as u8) as char).collect()
    })
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for seed in 0..3 {
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut counts: HashMap<String, u32> = HashMap::new();
            words(seed, 400_000).for_each(|word| *counts.entry(word).or_default() += 1);
            sender.send(counts).unwrap();
        });
    }
    drop(sender);
    let mut index = BTreeMap::new();
    for (word, count) in receiver.iter().flatten() {
        *index.entry(word).or_insert(0) += count;
    }
    let mut ranked: Vec<_> = index.iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(a.1));
    println!("{} words, led by {:?}", index.len(), &ranked[..3]);

    let measures: [(&str, Box<dyn Fn(f64) -> f64>); 2] = [("sqrt", Box::new(f64::sqrt)), ("ln", Box::new(f64::ln))];
    for (name, measure) in &measures {
        println!("{name:>6} {:12.4}", index.values().map(|&count| measure(count as f64)).sum::<f64>());
    }
    let product = ranked.iter().take(9).map(|entry| *entry.1 as u128).product::<u128>();
    println!("{product} {:?}", "2.5e-3".parse::<f32>());

    std::panic::set_hook(Box::new(|_| {}));
    println!("caught: {}", std::panic::catch_unwind(|| ranked[index.len()].0.len()).is_err());
}
