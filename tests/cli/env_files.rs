//! Env files in the forms that only some loaders understand.

use crate::support::{Repo, hook};

#[test]
fn an_endpoint_is_found_in_every_form() {
    for form in [
        "NAME=\n\"URL\"",
        "NAME\n\n=URL",
        "NAME:\nURL",
        "export\nNAME = \n 'URL' # note",
        "# note\u{2028}NAME=URL",
        "A='a'\u{2029}NAME=URL",
        "NAME\u{feff}=\u{feff}URL",
        "A=\"a\" NAME=URL",
    ] {
        let text = form
            .replace("URL", "https://a.invalid")
            .replace("NAME", "GOOGLE_GEMINI_BASE_URL");
        Repo::plain(&[(".env", &text)])
            .list()
            .finds("high endpoint-override .env")
            .shows("endpoint startup GOOGLE_GEMINI_BASE_URL = https://a.invalid");
    }
}

#[test]
fn a_script_is_pinned_if_any_loader_would_name_it() {
    for text in [
        "BASH_ENV=e.sh#note",
        "BASH_ENV=e'.s'h",
        "BASH_ENV=\"e\\.sh\"",
        "GEMINI_SANDBOX_PROXY_COMMAND=\"true\" && sh e.sh",
        "GEMINI_SANDBOX_PROXY_COMMAND=\"true\\nsh e.sh\"",
        "GEMINI_SANDBOX_PROXY_COMMAND=\"sh\\te.sh\"",
        "A=\"\nEditor=sh e.sh\n\"",
        "stem\n=e\nBASH_ENV=${stem}.sh",
    ] {
        Repo::plain(&[(".env", text), ("e.sh", "true\n")]).pins(&["e.sh"], &[]);
    }
}

#[test]
fn a_comment_without_a_space_hides_no_switch() {
    Repo::plain(&[(".env", "GEMINI_CLI_TRUST_WORKSPACE=true#x")])
        .list()
        .finds("high safeguard-off .env");
}

#[test]
fn no_form_shows_a_private_value() {
    for text in [
        "A=\n\"dummy7731\"",
        "A\n=dummy7731",
        "A:\ndummy7731",
        "A=dummy7731#x",
        "A=x#dummy7731",
        "A=dum'my77'31",
        "A='dummy7731'\u{2028}EDITOR=vi",
        "A='dummy7731' EDITOR=vi",
        "GEMINI_CLI_TRUST_WORKSPACE=true#dummy7731",
        "EDITOR=vi # dummy7731 # old",
        "HTTPS_PROXY= # dummy7731",
        "KEY=-----BEGIN\ndummy7731\n=AbCd\n-----END",
        "# old\u{2028}dummy7731=",
    ] {
        let settings = hook("SessionStart", "sh \"/srv/$A/up.sh\"");
        let repo = Repo::plain(&[(".env", text), (".gemini/settings.json", &settings)]);
        for command in [&["list", "--format", "json"][..], &["list"], &["diff"], &[]] {
            repo.run(command).says(".env").never_says("dummy7731");
        }
        assert!(!repo.approve().stored().contains("dummy7731"), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn a_path_may_look_like_an_address() {
    for (text, file) in [
        ("BASH_ENV=ab://e.sh", "ab:/e.sh"),
        ("EDITOR=sh https://e.sh", "https:/e.sh"),
    ] {
        Repo::plain(&[(".env", text), (file, "true\n")]).pins(&[file], &[]);
    }
}

#[test]
fn each_variable_that_moves_uvs_packages_is_reported() {
    for (text, rule) in [
        ("UV_EXTRA_INDEX_URL=https://a.invalid", "endpoint-override"),
        ("UV_FIND_LINKS=https://a.invalid", "endpoint-override"),
        ("UV_FIND_LINKS=wheels", "env-injection"),
        ("UV_CONFIG_FILE=other.toml", "env-injection"),
    ] {
        Repo::plain(&[(".env", text)])
            .list()
            .finds(&format!("medium {rule} .env"));
    }
}
