//! Secret files as people really write them, and stand-ins as models really copy them.

use super::*;

#[test]
fn a_value_is_known_however_its_line_is_written() {
    let lines = [
        ("SECRET_KEY='#'", "a8$(k2m!x0q7w^z"),
        ("DB_PASSWORD=#", "p9%(zz81!kq0ww"),
        (
            "JDBC=jdbc:postgresql://db/x?user=a&password=#",
            "Jq81xvB7nm",
        ),
        ("SQL=\"Server=x;User Id=a;Password=#\"", "Kr72ywC6pl"),
        ("DATABASE_URL=postgres://u:#@h/db", "Ls6/3zxD5ok"),
        ("A_TOKEN=#\t; note", "Mt54auE4ij"),
        ("B_TOKEN=`#`", "Nu45bvF3uh"),
        ("C_TOKEN=#; export C_TOKEN", "Ov36cwG2yg"),
        ("export A=1 D_TOKEN=#", "Pw27dxH1tf"),
        ("db: {user: a, password: #}", "Qx18eyI9rd"),
    ];
    let mut secrets = lines.map(|(_, secret)| secret.to_owned()).to_vec();
    let mut settings = lines
        .map(|(line, secret)| line.replace('#', secret))
        .join("\n");
    settings += "\nE_PASS=\"Ry09\\\"fzJ8es\"\nF_TOKEN=$(vault read x)\nG_TOKEN=pre-${OTHER}\n";
    secrets.push("Ry09\"fzJ8es".into());
    let harmless = "$(vault read x) pre-${OTHER}";
    let log = format!("{}\n{harmless}\n", secrets.join("\n"));
    let project = Project::new(&[(".env", &settings), ("log.txt", &log)]);
    let server = Server::script([command("cat log.txt"), say("Done.")]);
    project.run(&server, &["do it", "--yes"]).ok();
    assert_eq!(stand_ins(server.last_chat().last()).len(), secrets.len());
    assert_no_part_of(&secrets, &server);
    assert_has(server.last_chat().last(), &[harmless]);
}

#[test]
fn a_stand_in_that_has_lost_its_form_is_not_written() {
    let text = format!("token: {}\n", token("ghp_"));
    let project = Project::new(&[("a.yml", &text)]);
    for mangled in [
        "[REDACTED:1F3A9C02]",
        "[redacted: 1f3a9c02]",
        "<redacted:1f3a9c02>",
        "redacted:1f3a9c02",
    ] {
        let script = [
            write("a.yml", &format!("token: {mangled}\n")),
            command(&format!("echo '{mangled}' > a.yml")),
            say("Done."),
        ];
        let server = Server::script(script);
        project.run(&server, &["change a.yml", "--yes"]);
        assert_has(server.chats()[1].last(), &["not a whole stand-in"]);
        assert_eq!(project.read("a.yml"), text);
    }
}
