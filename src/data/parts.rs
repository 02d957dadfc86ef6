//! The order in which a list is cut down, as in delta debugging.

/// `items` without all of them, without each half, each quarter, and so on down to each one.
pub(crate) fn without_parts<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let sizes = std::iter::successors(Some(items.len()), |size| Some(size / 2));
    sizes.take_while(|&size| size > 0).flat_map(move |size| {
        let rest = move |start: usize| &items[items.len().min(start + size)..];
        (0..items.len()).step_by(size).map(move |start| [&items[..start], rest(start)].concat())
    })
}
