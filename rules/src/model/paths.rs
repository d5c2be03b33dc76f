//! Project paths: relative, with `/`, and `""` for the root.

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once(['/']).map_or("", |(folder, _)| folder)
}

pub(crate) fn name(path: &str) -> &str {
    path.rsplit_once(['/']).map_or(path, |(_, name)| name)
}

/// The file's name without its last extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Appends `relative` to `folder`, resolving `.` and `..`. It never climbs out of the root.
pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut path = String::with_capacity(folder.len() + 1 + relative.len());
    for part in folder.split(['/']).chain(relative.split(['/'])) {
        match part {
            "" | "." => {}
            ".." => path.truncate(self::folder(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    path
}

/// The folders that hold `path`, nearest first and the root last.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

/// `path` as seen from `folder`, if it lies inside.
pub(crate) fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// How many bytes two paths start alike with, which is how near they are.
pub(crate) fn shared_length(left: &str, right: &str) -> usize {
    left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count()
}

/// The names of the folders on the way to `path`.
pub(crate) fn folder_names(path: &str) -> impl Iterator<Item = &str> + Clone {
    folder(path).split('/').filter(|name| !name.is_empty())
}
