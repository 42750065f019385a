//! The names that the console gives, so that an install made there and one made here find each other's objects.

use deployer::plan::wire::digest;

/// The deployer's service account.
pub fn deployer_account(app: &str) -> String {
    dns(&format!("{app}-deployer-sa"))
}

/// The Secret with the parameters.
pub fn config(app: &str) -> String {
    format!("{app}-deployer-config")
}

/// The Job, whose name must fit in a label.
pub fn job(app: &str) -> String {
    limited(&format!("{app}-deployer"), 63)
}

/// `name` as a DNS name: in lower case, with hyphens for dots, and without any other sign.
pub fn dns(name: &str) -> String {
    let name =
        name.to_lowercase().replace('.', "-").replace(|sign: char| !sign.is_ascii_alphanumeric() && sign != '-', "");
    limited(name.trim_matches('-'), 64)
}

/// `name`, or if it is too long, its start and four digits of its hash.
pub fn limited(name: &str, length: usize) -> String {
    if name.chars().count() <= length {
        return name.to_owned();
    }
    name.chars().take(length - 5).chain(['-']).chain(digest(name.as_bytes()).chars().take(4)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_name_becomes_a_dns_name() {
        assert_eq!(dns("demo-db.Service_Account."), "demo-db-serviceaccount");
    }

    #[test]
    fn long_names_stay_distinct_and_within_the_limit() {
        let [one, other] = ["a", "b"].map(|end| job(&format!("{}{end}", "n".repeat(62))));
        assert_eq!((one.len(), other.len()), (63, 63));
        assert_ne!(one, other);
    }
}
