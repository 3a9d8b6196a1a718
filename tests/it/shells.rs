//! Values for PowerShell, cmd.exe and batch files. Nothing here is started, so it holds on any system.

use serde_json::{Value, json};

use crate::support::{Project, Text};

fn reply(shell: &Value, script: &str, value: &str) -> String {
    let settings = json!({ "shell": shell, "arguments": [{ "name": "A", "type": "string" }] });
    Project::one(script, settings)
        .serve()
        .call("it", json!({ "A": value }))
        .text
}

#[test]
fn a_value_that_a_windows_program_would_run_is_refused() {
    let sh = Value::Null;
    let cmd = json!(["CMD.EXE", "/d", "/c"]);
    let powershell = json!(["no/such/powershell.exe", "-NoProfile", "-Command"]);
    let runs_it = [
        (&sh, r#"node.exe -p "$A""#),
        (&sh, r#"'C:\Program Files\nodejs\Node.EXE' -e "$A""#),
        (&sh, r#"py -3 -c "$A""#),
        (&sh, r#"powershell -Command "$A""#),
        (&sh, r#"powershell.exe -NoProfile ./build.ps1 "$A""#),
        (&sh, r#"pwsh -com "Get-Item $A""#),
        (&sh, r#"cmd //C dir "$A""#),
        (&cmd, "%A% --version"),
        (&cmd, "echo start & @call %a%"),
        (&cmd, r#"node -p "%A%""#),
        (&cmd, "for /f %i in ('%A%') do echo %i"),
        (&cmd, "if exist x !A!"),
        (&cmd, "pyth^on ^\n -c \"%A%\""),
        (&powershell, "$code = $env:A; python -c $CODE"),
        (&powershell, "Invoke-Expression $env:A"),
        (&powershell, "$line = $Env:a; $line | IEX"),
        (&powershell, "& $env:A --version"),
        (&powershell, r#"$code = ${env:A}; node.exe -p "1 + $code""#),
        (&powershell, "[scriptblock]::Create($env:A).Invoke()"),
    ];
    for (shell, script) in runs_it {
        reply(shell, script, "x")
            .has("refused: ")
            .has("run as code");
    }
    let passes_it_on = [
        (&sh, r#"no/such/powershell -File build.ps1 "$A""#),
        (&powershell, "no/such/npm start -- $env:A"),
        (&powershell, "if ($env:A) { echo $env:A }"),
        (&cmd, r#"npm start -- "%A%" & echo waiting for it"#),
        (&powershell, r"cargo test $env:A; .\tools\check.exe"),
        (
            &powershell,
            "Get-ChildItem $env:A | Where-Object { $_.Length -gt 0 }",
        ),
        (&cmd, r#"cd src\app && no-such-program "%A%""#),
    ];
    for (shell, script) in passes_it_on {
        reply(shell, script, "plain words").lacks("refused: ");
    }
}

#[test]
fn what_cmd_acts_on_is_refused_wherever_cmd_reads_the_value() {
    let cmd = json!(["cmd", "/d", "/c"]);
    reply(&Value::Null, r#"grep "$A" notes.cmd"#, "f(x)").lacks("refused: ");
    let scripts = [
        (&cmd, r#"echo "%A%""#),
        (&Value::Null, r#"./Tool.CMD "$A""#),
        (&Value::Null, r#"env "$PWD/tool.bat" "$A""#),
        (&Value::Null, "no/such/cmd //c 'echo %A%'"),
    ];
    for (shell, script) in scripts {
        for value in [
            "x&ver", "a|b", "\"", "%PATH%", "!A!", "a\nver", "a>b", "a^", "a)",
        ] {
            reply(shell, script, value).has("refused: ").has("cmd.exe");
        }
        reply(shell, script, "it's (a test").lacks("refused: ");
    }
}

#[cfg(unix)]
#[test]
fn what_powershell_would_expand_is_refused() {
    let powershell = json!(["no/such/pwsh", "-Command"]);
    for value in ["*", "a?", "[a]", "~/.ssh/id_rsa"] {
        reply(&powershell, "cat $env:A", value).has("would expand");
    }
    reply(&powershell, "cat $env:A", "a~").lacks("refused");
}

#[test]
fn check_knows_how_each_shell_names_an_argument() {
    let warnings = |shell: Value, script| {
        let settings = json!({ "shell": shell, "arguments": ["A"] });
        let checked = Project::one(script, settings).cli(&["check"]).exits(0);
        checked.stdout + &checked.stderr
    };
    warnings(json!(["pwsh", "-c"]), "echo $env:a")
        .lacks("unused")
        .lacks("unquoted");
    warnings(json!(["pwsh", "-c"]), "echo hello").has("write $env:A");
    warnings(json!(["cmd", "/c"]), "echo %A%").has("unquoted");
    warnings(Value::Null, r#"venv\Scripts\python "$A""#).has("write the path with `/`");
}
