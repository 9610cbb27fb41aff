//! Which files of an archive are telemetry, and whose. These rules look only at names, and at paths with `/` between
//! their parts.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::error::quoted;
use crate::table::cell;

/// The partition key, and the column, that tell spacecraft apart unless another is named.
pub const SPACECRAFT: &str = "spacecraft";

/// What Hive, Spark and PyArrow call the partition of the rows that have no value.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
const EXTENSIONS: [&str; 10] = ["csv", "tsv", "xlsx", "parquet", "parq", "pq", "jsonl", "ndjson", "json", "npy"];

/// Whether a file or a folder is a tool's own. As for Spark, `_key=value` is a partition.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || name.starts_with('_') && !name.contains('=')
}

/// Whether a path within an archive is that of a table of telemetry.
pub fn is_data(relative: &str) -> bool {
    let name = relative.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let is_table = match name.rsplit_once('.') {
        Some((_, extension)) => EXTENSIONS.contains(&extension),
        // Hive and Hadoop write `000000_0` and `part-00000`.
        None => name.starts_with("part-") || name.starts_with(|c: char| c.is_ascii_digit()),
    };
    is_table && !relative.split('/').any(is_hidden)
}

/// Whether a cell, without its padding, names a spacecraft. What stands for no value does not, such as `NA` or `null`.
pub fn is_name(cell: &[u8]) -> bool {
    !cell::is_nothing(cell) && !cell.eq_ignore_ascii_case(b"nan")
}

/// The value of a folder `by=value` in a file's path.
pub fn partition(path: &str, by: &str) -> Result<Option<String>, String> {
    let pairs = path.rsplit('/').skip(1).filter_map(|folder| folder.split_once('='));
    let mut values = pairs.filter(|(key, _)| percent_decode_str(key).decode_utf8_lossy().eq_ignore_ascii_case(by));
    let Some((_, value)) = values.next() else { return Ok(None) };
    if values.any(|(_, other)| other != value) {
        return Err(format!("{path}: its folders give {} two values", quoted(by)));
    }
    if value.is_empty() || value == NULL_PARTITION {
        return Err(format!(
            "{path}: this partition has the rows without a {}, so whose they are is unknown",
            quoted(by)
        ));
    }
    let name =
        percent_decode_str(value).decode_utf8().map_err(|_| format!("{path}: its {} is not UTF-8", quoted(by)))?;
    Ok(Some(name.into()))
}

/// Files by their partition, each in the order given.
pub(crate) fn partitions<T>(
    files: impl IntoIterator<Item = T>,
    path: impl Fn(&T) -> String,
    by: &str,
) -> Result<Option<BTreeMap<String, Vec<T>>>, String> {
    let (mut groups, mut stray) = (BTreeMap::<_, Vec<_>>::new(), None);
    for file in files {
        let path = path(&file);
        match partition(&path, by)? {
            Some(name) => groups.entry(name).or_default().push(file),
            None => _ = stray.get_or_insert(path),
        }
    }
    match stray {
        _ if groups.is_empty() => Ok(None),
        Some(path) => Err(format!("{path}: it is in no folder `{by}=NAME`, though other files are")),
        None => Ok(Some(groups)),
    }
}

/// The folder at the top of the archive that a file is in.
pub(crate) fn subfolder(relative: &str) -> Result<&str, String> {
    let folder = relative.split_once('/').map(|(folder, _)| folder);
    folder.ok_or_else(|| format!("{relative}: it is in no subfolder, so whose it is cannot be told"))
}

/// Rows with equal times come in the order of their files, so that must not depend on who lists them.
fn data_in_order(relative: &[String]) -> Vec<String> {
    let mut paths: Vec<_> = relative.iter().filter(|path| is_data(path)).cloned().collect();
    paths.sort_by(|a, b| a.split('/').cmp(b.split('/')));
    paths
}

/// The paths that are data, in path order, by the value of their folder `by=value`; or `None` if none has such a folder.
///
/// It is an error if only some have, or if one is in the partition of rows without a value.
pub fn groups(relative: &[String], by: &str) -> Result<Option<BTreeMap<String, Vec<String>>>, String> {
    partitions(data_in_order(relative), String::clone, by)
}

/// The paths that are data, in path order, by their first folder. It is an error if one is in no folder.
pub fn by_subfolder(relative: &[String]) -> Result<BTreeMap<String, Vec<String>>, String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for path in data_in_order(relative) {
        groups.entry(subfolder(&path)?.to_owned()).or_default().push(path);
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        text.split(' ').map(Into::into).collect()
    }

    #[test]
    fn tools_files_are_no_data() {
        for path in paths("a.CSV.gz d/part-0.snappy.parquet d/000000_0 _day=1/a.npy") {
            assert!(is_data(&path), "{path}");
        }
        for path in paths("_SUCCESS d/.a.parquet.crc _temporary/0/a.parquet README notes.md ~$a.xlsx d/") {
            assert!(!is_data(&path), "{path}");
        }
    }

    #[test]
    fn partitions_are_found_at_any_depth_and_decoded() {
        let all = paths("d=1.5/sc=A%2F1+/a.csv sc=B/a.csv _SUCCESS d=1/sc=A%2F1+/z.csv");
        let expected = [("A/1+", "d=1/sc=A%2F1+/z.csv d=1.5/sc=A%2F1+/a.csv"), ("B", "sc=B/a.csv")];
        assert_eq!(groups(&all, "sc"), Ok(Some(expected.map(|(name, own)| (name.into(), paths(own))).into())));
        assert_eq!(groups(&paths("x/sc=A.csv"), "sc"), Ok(None));
        for bad in ["sc=A/a.csv b.csv", "sc=__HIVE_DEFAULT_PARTITION__/a.csv", "sc=A/sc=B/a.csv", "sc=%FF/a.csv"] {
            assert!(groups(&paths(bad), "sc").is_err(), "{bad}");
        }
        assert_eq!(by_subfolder(&paths("b/x/1.csv README")), Ok([("b".into(), paths("b/x/1.csv"))].into()));
        assert!(by_subfolder(&paths("b/1.csv 2.csv")).is_err());
    }
}
