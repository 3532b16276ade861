//! Each clue by itself. Two files or places differ only in that clue, and without it the earlier one would win.

use super::{filler, large_project, show, show_in_small_window};
use crate::support::*;

fn best_of(files: &[(&str, &str)], task: &str) -> String {
    let project = large_project();
    for (path, text) in files {
        project.write(path, text);
    }
    let context = show_in_small_window(&project, task);
    let (_, rest) = context.split_once("<file path=\"").unwrap();
    rest.split('"').next().unwrap().to_owned()
}

/// What is sent of a long file with `places` far apart in it, when there is room for only so many bytes.
fn sent_of(places: &[&str], task: &str, bytes: usize) -> String {
    let project = large_project();
    let around = filler("sum", 0..60);
    let text = format!("{around}{}{around}", places.join(&around));
    project.write("shop/kettle.py", text);
    show(
        &project,
        &["-p", task, "--max-context-bytes", &bytes.to_string()],
    )
}

#[test]
fn a_word_that_says_what_to_do_counts_for_less_and_still_counts() {
    let files = [("a.py", "remove(1)\n"), ("z.py", "kettle(1)\n")];
    assert_eq!(best_of(&files, "remove the kettle"), "z.py");
    assert_eq!(best_of(&files, "remove fails"), "a.py");
}

#[test]
fn a_label_at_the_start_says_where() {
    let files = [("oven/a.py", "heat()\n"), ("stove/a.py", "heat()\n")];
    for task in [
        "stove: heat like the oven",
        "fix(stove): heat like the oven",
    ] {
        assert_eq!(best_of(&files, task), "stove/a.py", "{task}");
    }
    assert_eq!(best_of(&files, "oven: heat like the stove"), "oven/a.py");
}

#[test]
fn a_prompt_finds_a_file_whose_name_it_spells() {
    for (path, task) in [
        ("config.py", "the kettle ignores its configuration"),
        ("config/__init__.py", "the kettle ignores its configuration"),
        ("teapot.py", "the kettle fills no tea pot"),
    ] {
        assert_eq!(
            best_of(&[("a.py", "kettle()\n"), (path, "kettle()\n")], task),
            path
        );
    }
    let files = [("a.py", "kettle()\n"), ("core.py", "kettle()\n")];
    assert_eq!(best_of(&files, "the kettle has no score"), "a.py");
}

#[test]
fn the_very_identifier_outranks_one_that_starts_with_it() {
    let files = [
        ("a.py", "def retry_headers():\n    pass\n"),
        ("z.py", "def retry_header(x):\n    pass\n"),
    ];
    assert_eq!(best_of(&files, "retry_header is wrong"), "z.py");
}

#[test]
fn words_in_one_definition_outrank_words_in_two() {
    let steps = "    step()\n".repeat(40);
    let apart = format!("def a():\n    kettle()\n{steps}def b():\n{steps}    whistle()\n");
    let together = format!("def a():\n    kettle()\n{steps}{steps}    whistle()\ndef b():\n");
    let files = [("a.py", &*apart), ("z.py", &*together)];
    assert_eq!(best_of(&files, "the kettle does not whistle"), "z.py");
}

#[test]
fn logic_outranks_declarations() {
    let declarations = format!("int kettle(void);\n{}", "int ab(void);\n".repeat(50));
    let logic = format!("int kettle(void);\n{}", "if (a) b(c);;\n".repeat(50));
    assert_eq!(
        best_of(&[("a.c", &declarations), ("z.c", &logic)], "the kettle"),
        "z.c"
    );
}

#[test]
fn a_test_beside_its_source_comes_first_only_for_a_task_about_tests() {
    let files = [
        ("pay.go", "func Pay() { voucher() }\n"),
        ("pay_test.go", "func TestPay() { voucher() }\n"),
        ("cart_test.go", "func Test() {}\n"),
        ("till_test.go", "func Test() {}\n"),
        ("stock_test.go", "func Test() {}\n"),
    ];
    assert_eq!(best_of(&files, "a voucher is spent twice"), "pay.go");
    assert_eq!(best_of(&files, "the voucher test is flaky"), "pay_test.go");
}

#[test]
fn a_match_in_code_outranks_one_in_a_comment_a_docstring_or_an_import() {
    for aside in [
        "# The whistle is loud.\n",
        "\"\"\"\nThe whistle.\n\"\"\"\n",
        "import whistle as a, b\n",
    ] {
        let files = [("a.py", aside), ("z.py", "sound(whistle, 1)\n")];
        assert_eq!(best_of(&files, "no whistle"), "z.py", "{aside}");
    }
}

#[test]
fn code_after_a_long_string_is_code() {
    let files = [
        ("a.py", "run(\"\"\"a\n\"\"\")\n# sound(whistle, 1, 2, 3)\n"),
        ("z.py", "run(\"\"\"a\n\"\"\")\nsound(whistle, 1, 2, 3, 4)\n"),
    ];
    assert_eq!(best_of(&files, "no whistle"), "z.py");
}

#[test]
fn comments_get_the_room_only_for_a_task_about_them() {
    let places = [
        "# The whistle is loud.\n".repeat(40) + "\n\n",
        format!("def pour():\n{}\n\n", "    whistle(is_loud)\n".repeat(40)),
    ];
    let comments_in = |task| {
        let sent = sent_of(&[&places[0], &places[1]], task, 1100);
        sent.matches("# The whistle").count() > sent.matches("whistle(").count()
    };
    assert!(comments_in("a typo about the whistle"));
    assert!(!comments_in("the whistle is late"));
}

#[test]
fn a_word_of_the_files_name_does_not_choose_the_place_in_it() {
    let places = [
        "def a():\n    kettle(11)\n\n\n",
        "def b():\n    spout(22)\n\n\n",
    ];
    let sent = sent_of(&places, "the kettle has no spout", 400);
    assert_has(&sent, &["spout(22)"]);
    assert_lacks(&sent, &["kettle(11)"]);
}

#[test]
fn code_that_shares_rare_names_with_the_match_is_sent_with_it() {
    let places = [
        "def a():\n    lower_mark = upper_mark - inner_mark\n\n\n",
        "def whistle():\n    steam_level = valve_width + water_heat\n\n\n",
        "def b():\n    valve_width = steam_level - water_heat\n\n\n",
    ];
    let sent = sent_of(&places, "the whistle is late", 5000);
    assert_has(&sent, &["valve_width = steam_level"]);
    assert_lacks(&sent, &["lower_mark"]);
}

#[test]
fn code_near_a_match_is_not_cut_up_at_each_comment() {
    let code = "    stir(pot, 1, 2, 3, 4, 5, 67)\n".repeat(5);
    let comment = "    # And again, and once again.\n".repeat(5);
    let steps = format!("{code}{comment}").repeat(30);
    let whistles = "    whistle(pot, 1, 2, 3, 4, 56)\n".repeat(5);
    let project = Project::new(&[("pot.py", &format!("{steps}{whistles}{comment}{steps}"))]);
    let sent = show(&project, &["no whistle", "--max-context-bytes", "2000"]);
    assert_has(&sent, &[&whistles]);
    assert!(sent.matches("[lines ").count() <= 3, "{sent}");
}

#[test]
fn the_listing_leaves_nearly_all_of_a_small_window_to_the_files() {
    let project = large_project();
    for n in 0..200 {
        project.write(&format!("note{n}.txt"), "Words.\n");
    }
    let context = show_in_small_window(&project, "the rows are wrong");
    let (_, listing) = context.split_once("<unopened_files>").unwrap();
    assert_has(listing, &["shop/ (", "note0.txt"]);
    assert!(listing.lines().count() < 22, "{listing}");
}

#[test]
fn the_folders_of_a_named_file_bring_in_no_other_files() {
    let project = large_project();
    project.write("teashop/kettle.py", "def boil():\n    pass\n");
    project.write("teashop/till.py", "import teashop.prices\n");
    project.write("teashop/waiter.py", "import teashop.kettle\n");
    let context = show(&project, &["-p", "explain teashop/kettle.py"]);
    assert_has(&context, &["def boil", "import teashop.kettle"]);
    assert_lacks(&context, &["import teashop.prices"]);
}
