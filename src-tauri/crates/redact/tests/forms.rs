//! The forms in which people keep secrets, and the ordinary text that looks like them. All values are made up.

use scry_redact::{Lines, MASK, Redactor, credentials};
use serde_json::{Value, json};

const SECRET: &str = "Hq7madeUp42x9";

/// What tools put before the lines of a file. `#` is the line's number.
const PREFIXES: &[&str] =
    &["", "     #\t", "    #→", "#: ", "+", "-", "conf/app.txt:#:", "2026-01-01T00:00:0#Z "];

fn prefixed(prefix: &str, text: &str) -> String {
    let line =
        |(number, line): (usize, &str)| format!("{}{line}\n", prefix.replace('#', &(number + 1).to_string()));
    text.lines().enumerate().map(line).collect()
}

/// `§` stands for the secret. Nothing else may change, as text or in a frame, and a second run changes nothing.
fn assert_masked(secret: &str, templates: &[impl AsRef<str>]) {
    let redactor = Redactor::default();
    let frame = |text: &str| json!({"result": {"content": [{"type": "text", "text": text}]}}).to_string();
    let mut wrong = Vec::new();
    for template in templates.iter().map(AsRef::as_ref) {
        let (sent, kept) = (template.replace('§', secret), template.replace('§', MASK));
        if redactor.text(&sent) != kept
            || redactor.frame(&frame(&sent)) != frame(&kept)
            || redactor.text(&kept) != kept
        {
            wrong.push(format!(
                "{sent:?} became {:?}, then {:?}",
                redactor.text(&sent),
                redactor.text(&kept)
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assert_masked_in_files(secret: &str, files: &[&str]) {
    let all: Vec<_> =
        files.iter().flat_map(|file| PREFIXES.iter().map(|prefix| prefixed(prefix, file))).collect();
    assert_masked(secret, &all);
}

fn key_line(seed: usize) -> String {
    let alphabet = b"Aa0Bb1Cc2Dd3Ee4Ff5Gg6Hh7Ii8Jj9Kk+Ll/M";
    (0..64).map(|at| alphabet[(seed + at * 7) % alphabet.len()] as char).collect()
}

fn pem(kind: &str) -> Vec<String> {
    let rule = "-".repeat(5);
    let body = [key_line(0), key_line(1), key_line(3), "Zm9vYmFy9Q==".to_owned()];
    [format!("{rule}BEGIN {kind}{rule}")]
        .into_iter()
        .chain(body)
        .chain([format!("{rule}END {kind}{rule}")])
        .collect()
}

#[test]
fn a_private_key_is_masked_behind_any_prefix_and_when_cut() {
    let key = pem("RSA PRIVATE KEY");
    for prefix in PREFIXES.iter().chain(&["// ", "> ", "web-1  | ", "[pid 7] INFO ", "id_rsa:"]) {
        for part in [&key[..], &key[..3], &key[..5], &key[2..], &key[1..5]] {
            let text = format!("before\n{}\nafter it", prefixed(prefix, &part.join("\n")));
            let kept = Redactor::default().text(&text);
            assert!(key[1..5].iter().all(|line| !kept.contains(&line[2..10])), "{kept}");
            assert!(kept.starts_with("before\n") && kept.ends_with("\nafter it"), "{kept}");
        }
        let certificate = prefixed(prefix, &pem("CERTIFICATE").join("\n"));
        assert_eq!(Redactor::default().text(&certificate), certificate);
    }
    assert_masked(&key.join("\\n"), &["log \"§\" sent"]);
    assert_masked(&format!("MIIEvQIB{}{}", "ADANBg", key_line(0)), &["loaded § from disk"]);
}

#[test]
fn a_private_key_in_a_log_outlasts_other_output() {
    let (redactor, mut lines, mut log) = (Redactor::default(), Lines::default(), pem("PRIVATE KEY"));
    log.insert(2, "listening on a port".into());
    let log = log.iter().map(|line| json!({"level": "info", "msg": line, "pid": 7}).to_string());
    let masked: Vec<_> = log.map(|line| redactor.line(&mut lines, &line) == MASK).collect();
    assert_eq!(masked, [false, true, false, true, true, true, false]);
}

#[test]
fn connection_strings_lose_their_passwords() {
    let addresses = [
        "postgresql://app:§@db.example/shop?sslmode=require",
        "amqps://app:§@mq.example:5671/vhost",
        "rediss://default:§@cache.example:6380/0",
        "app:§@tcp(db.example:3306)/shop?parseTime=true",
        "DSN=app:§@unix(/run/db.sock)/shop",
        "sql.Open(\"mysql\", \"app:§@/shop\")",
        "app:§@db.example:5432/shop",
        "app:§@org-account/shop/public",
        "jdbc:mysql://db.example/shop?user=app&password=§&useSSL=true",
        "jdbc:sqlserver://db.example:1433;user=app;password=§;encrypt=true",
        "jdbc:oracle:thin:app/§@db.example:1521:shop",
        "app/§@//db.example:1521/shop",
        "Server=db;User Id=app;Password=§;Encrypt=True",
        "Password=§;Data Source=db",
        "Driver={ODBC Driver 18};UID=app;PWD=§",
        "host=db.example user=app password=§ dbname=shop",
        "host=db.example password='§' dbname=shop",
        "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=§;EndpointSuffix=core.example",
        "Endpoint=sb://bus.example/;SharedAccessKeyName=Root;SharedAccessKey=§",
        "cache.example:6380,password=§,ssl=True",
        "https://store.example/a?sv=2024&amp;sig=§",
    ];
    assert_masked(SECRET, &addresses);
    assert_masked("p@ss/w:rd", &["app:§@tcp(db.example:3306)/shop"]);
    assert_masked(
        "two words",
        &["Server=db;Password=§;Encrypt=True", "Server=db;Password=\"§\";Encrypt=True"],
    );
    assert_masked("{a;b c}", &["UID=app;PWD=§;Server=db"]);
}

#[test]
fn config_files_lose_their_secrets_behind_any_prefix() {
    let files = [
        "DB_HOST=db\nDB_PASSWORD=§\nDB_PORT=5432",
        "export API_TOKEN='§' # for the shop",
        "[default]\naws_secret_access_key = §\nregion = eu",
        "db:\n  password: § # rotate\n  host: db",
        "db:\n  password: >-\n    §\n  host: db",
        "api_keys:\n  - §\nhosts:\n  - db1.example",
        "[db]\npassword = \"\"\"§\"\"\"",
        "spring.datasource.password=§",
        "db.password §",
        "requirepass §\nport 6379",
        "machine api.example\n  login dev\n  password §",
        "machine api.example login dev password §",
        "db.example:5432:shop:app:§",
        "//registry.example/:_authToken=§\n_auth=§",
        "users:\n- name: dev\n  user:\n    client-key-data: §\n    token: §",
        "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: DB_HOST\n    value: db",
        "apiVersion: v1\ndata:\n  url: §\nkind: Secret\nmetadata:\n  name: shop\n---\nkind: ConfigMap\ndata:\n  url: db",
        "kind: Secret\nstringData:\n  url: \"§\"\ntype: Opaque",
        "FROM debian\nENV DB_PASSWORD §\nARG NPM_TOKEN=§\nENV PORT 80",
        "{\n  \"auths\": {\n    \"registry.example\": {\"auth\": \"§\"}\n  }\n}",
        "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}",
        "environment {\n  name  = \"API_TOKEN\"\n  value = \"§\"\n}",
        "<add key=\"ClearTextPassword\" value=\"§\" />",
        "<entry key=\"db.password\">§</entry>",
        "<wsse:Password Type=\"text\">§</wsse:Password>",
        "<password><![CDATA[§]]></password>",
        "<name>db.password</name>\n<value>§</value>",
        "<key>APIToken</key>\n<string>§</string>",
        "<Resource username=\"app\" password=\"§\"/>",
        "<property value=\"§\" name=\"password\"/>",
        "secrets:\n  shop: §\n  name: shop-db1234567\nimage: shop1234567890",
        "[secrets]\nshop = \"§\"\n[build]\nshop = \"abc123def456ghi\"",
        "[Interface]\nPrivateKey = §",
    ];
    assert_masked_in_files(SECRET, &files);
    assert_masked_in_files(
        "letmein",
        &[
            "DB_PASSWORD=§",
            "password: §",
            "ENV DB_PASSWORD §",
            "machine a login b password §",
            "machine a\nlogin b\npassword §",
        ],
    );
    assert_masked_in_files("correct horse battery", &["password: §", "password = §", "DB_PASSWORD=\"§\""]);
    assert_masked("made\nup", &["DB_PASSWORD=\"§\"\nDB_HOST=\"db\""]);
    for odd in ["aB3'made9up", "aB3\"made9up", "a;b=c,d&e9", "(made9up", "$made9Up!", "#made9up"] {
        assert_masked_in_files(odd, &["DB_PASSWORD=§"]);
    }
}

#[test]
fn a_secret_is_found_inside_a_long_value_that_is_none() {
    let settings = "  retries = 3\n".repeat(40);
    assert_masked(SECRET, &[format!("config_key: |\n  password = §\n{settings}")]);
}

#[test]
fn tables_lose_their_secret_columns() {
    let tables = [
        "User name,Secret access key\ndev,§\nops,§",
        "password,user\n§,dev",
        "\"id\",\"note\",\"api_key\"\n\"1\",\"a, b\",\"§\"",
        "user\tpassword\trole\ndev\t§\tadmin",
        "user;password\ndev;§",
        "| User | Password |\n|---|---|\n| dev | § |\n\nAnd so | on",
        " id | api_token | name\n----+-----------+-----\n  1 | § | dev\n(1 row)",
        "+----+--------+\n| id | passwd |\n+----+--------+\n|  1 | § |\n+----+--------+",
        "NAME   PASSWORD        AGE\ndev    §   3d",
        "COPY users (id, password) FROM stdin;\n1\t§\n\\.",
        "   user  password\n0  dev  §",
        "name,value\nhost,db\npassword,§\nport,5432",
        "| Setting | Value |\n|---|---|\n| Password | § |\n| Host | db |",
        "INSERT INTO users (id, password, name) VALUES (1, '§', 'a'), (f(2, 3), '§', 'b');",
    ];
    assert_masked_in_files(SECRET, &tables);
    assert_masked(SECRET, &["INSERT INTO users (\n  id,\n  password\n) VALUES (1, '§');"]);
    assert_masked("letmein", &["user,password\ndev,§", "| user | password |\n|-|-|\n| dev | § |"]);
}

#[test]
fn json_loses_what_its_other_members_call_secret() {
    let values = [
        json!({"columns": ["user", "password"], "rows": [["dev", "§"], ["ops", "§"]]}),
        json!({"rows": [["dev", "§"]], "fields": [{"name": "user"}, {"name": "api_key"}]}),
        json!({"values": [["User", "Password"], ["dev", "§"]]}),
        json!([["Accept", "text/plain"], ["X-Api-Key", "§"]]),
        json!({"data": {"url": "§"}, "kind": "Secret", "metadata": {"name": "shop"}}),
        json!({"kty": "EC", "x": "public", "d": "§"}),
        json!({"Name": "/shop/db", "Type": "SecureString", "Value": "§"}),
        json!({"Name": "/shop/db/password", "Value": "§"}),
        json!({"command": "docker", "args": ["login", "-u", "dev", "-p", "§"]}),
        json!({"argv": ["mysql", "-p§", "shop"]}),
    ];
    let texts =
        values.iter().flat_map(|value: &Value| [value.to_string(), format!("Result:\n{value:#}\nDone.")]);
    assert_masked(SECRET, &texts.collect::<Vec<_>>());
}

#[test]
fn commands_lose_their_secrets_as_text_and_as_words() {
    let commands = [
        "docker login -u dev -p § registry.example",
        "helm registry login registry.example -p §",
        "az login --service-principal -u app -p § --tenant shop",
        "/usr/bin/mysqldump -u root -p§ shop",
        "sshpass -p § ssh -p 2222 dev@host.example",
        "redis-cli -h cache -a § ping",
        "mongosh -u app -p §",
        "sqlcmd -S db -U sa -P §",
        "ldapsearch -D cn=admin -w §",
        "curl -u dev:§ https://api.example",
        "curl --user=dev:§ https://api.example",
        "curl https://api.example -u §:",
        "smbclient //files/share -U dev%§",
        "sqlplus app/§@shop",
        "openssl rsa -passin pass:§",
        "keytool -list -storepass §",
        "htpasswd -b users dev §",
        "rabbitmqctl add_user dev §",
        "gh secret set DEPLOY --body §",
        "kubectl create secret generic shop --from-literal=db=§",
        "aws configure set aws_secret_access_key §",
        "server --db-password § --port 80",
    ];
    assert_masked(SECRET, &commands);
    for command in commands {
        let words = |secret| command.split(' ').map(|word| word.replace('§', secret)).collect::<Vec<_>>();
        assert_eq!(Redactor::default().words(&words(SECRET)), words(MASK));
    }
    let scripts = [
        "docker login \\\n  -u dev \\\n  -p '§'",
        "echo \"§\" | docker login -u dev --password-stdin",
        "npm config set //registry.example/:_authToken §",
        "docker exec db sh -c \"mysql -uroot -p§ shop\"",
        "kubectl exec cache -- bash -c 'redis-cli -a §'",
        "curl https://shop.example -d \"$(curl -u dev:§ https://api.example)\"",
        "run(['docker', 'exec', 'db', 'sh', '-c', 'mysql -p§ shop'])",
        "setx API_TOKEN \"§\"",
        "ALTER USER app IDENTIFIED BY \"§\";",
        "CREATE USER app IDENTIFIED WITH caching_sha2_password BY '§';",
        "CREATE LOGIN app WITH PASSWORD = '§';",
        "ConvertTo-SecureString \"§\" -AsPlainText",
        "run(['mysql', '-u', 'root', '-p§'])",
        "Log in as dev with the password §.",
        "key = os.getenv(\"API_KEY\", \"§\")",
        "const key = process.env.API_KEY || '§';",
        "source.setPassword(\"§\");",
        "let password: &str = \"§\";",
        "requests.get(url, auth=('dev', '§'))",
        "if password == \"§\":",
        "Password for dev (staging): §",
        "buildConfigField 'String', 'API_KEY', '\"§\"'",
        "The password for dev is '§'.",
        "SECRET_KEY = b'§'",
    ];
    assert_masked(SECRET, &scripts);
}

#[test]
fn the_tokens_of_services_are_found_without_a_name() {
    let (mixed, hex) = ("Ab1".repeat(16), "0f".repeat(16));
    let prefixes =
        "glrt- dckr_pat_ hvs. dp.st. shpss_ pscale_pw_ sq0csp- PMAK- AKCp sk_prod_ glc_ nvapi- 1//0 xoxe-";
    let tokens = prefixes.split(' ').map(|prefix| format!("{prefix}{mixed}"));
    for token in tokens.chain([format!("dapi{hex}"), format!("{hex}-us7"), format!("$2b$10${mixed}")]) {
        assert_masked(&token, &["got § back", "a\\n§"]);
    }
}

#[test]
fn references_code_and_ordinary_values_stay() {
    let texts = [
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password: \"{{ vault_db_password }}\"",
        "password: {{ .Values.db.password | quote }}",
        "password: <%= ENV['DB_PASSWORD'] %>",
        "password: !secret db_password",
        "permissions:\n  id-token: write\nsecrets: inherit",
        "fetch(url, { credentials: 'same-origin' })",
        "DB_PASSWORD=$(cat /run/secrets/db)",
        "DB_PASSWORD=\"${DB_PASSWORD:?is not set}\"",
        "set API_TOKEN=%SHOP_TOKEN%",
        "API_KEY=op://shop/api/key",
        "API_KEY=your-api-key-here",
        "API_KEY=<your key>",
        "password: ********",
        "api_key = os.environ[\"API_KEY\"]",
        "API_KEY=os.getenv(\"API_KEY\")",
        "apiKey: process.env.API_KEY,",
        "password = var.db_password",
        "self.password = password",
        "connect(\n    password=db_password,\n    token=self.token,\n)",
        "pub secret: SecretString,",
        "api_key: Optional[str] = None",
        "    password: The password of the user.",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: shop\n      key: password",
        "secrets:\n  - db_password\nimagePullSecrets:\n  - name: registry",
        "secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-Ab12Cd",
        "private_key: ~/.ssh/id_ed25519",
        "postgres://app:${DB_PASSWORD}@db/shop and app:%s@tcp(db)/shop",
        "docker login -u dev -p \"$PASSWORD\" && docker run -p 8080:80 mongo",
        "docker login -p ${{ secrets.DOCKER }}",
        "mysql -u root -p shop; mkdir -p a/b; ssh -p 22 host",
        "image: shop:1.2@sha256:0f0f and mailto:dev@shop.example and npm:left-pad@1.3.0",
        "import {\n  user, password,\n  host, port,\n} from 'settings';",
        "| Name | Meaning |\n|---|---|\n| password | What the user types |\n| host | Where to connect |",
        "| Token | Meaning |\n|---|---|\n| `IDENT` | A name |",
        "Usage: login <token> <password> --api-key KEY",
        "The password is stored as sha256 in the database.",
        "pub fn remove(&self, token: i64, cookie: *mut u32, password: &str)",
        "const LAST_SEARCH_KEY = 'last-search';",
        "find /var/lib/mysql -print; curl 'https://shop.example/?code=US&key=name'",
        "public key: Ab1Ab1Ab1Ab1Ab1Ab1Ab1Ab1",
        "Basic Responsibilities",
        r#"{"credentials": "include", "token": "{{token}}", "password": "Enter your password", "secret": {"secretName": "shop"}}"#,
    ];
    assert_masked_in_files("", &texts);
}

#[test]
fn a_header_is_secret_by_its_name_or_its_look() {
    let generated = "Ab1".repeat(8);
    assert_eq!(credentials::in_header("Authorization", "Bearer abc"), ["Bearer abc", "abc"]);
    assert_eq!(credentials::in_header("X-Api-Key", "plainword"), ["plainword"]);
    assert_eq!(credentials::in_header("X-Shop", &generated), [&generated]);
    assert_eq!(credentials::in_header("X-Shop", "m4de-up-word"), ["m4de-up-word"]);
    assert_eq!(
        credentials::in_header("Cookie", "theme=dark; sid=made9up77"),
        ["theme=dark; sid=made9up77", "sid=made9up77", "made9up77"]
    );
    for (name, value) in [
        ("X-Tenant", "acme-prod"),
        ("X-Stage", "shop-eu1"),
        ("Api-Version", "2022-06-28"),
        ("X-Project-Id", &generated),
    ] {
        assert!(credentials::in_header(name, value).is_empty(), "{name}");
    }
}

#[test]
fn a_long_line_of_names_is_read_to_its_end() {
    for unit in [
        "token=",
        "password: a ",
        "<secret>",
        "mysql -u ",
        "a:b@",
        "{\"token\":",
        "password,",
        "--token ",
        "token: |\n",
    ] {
        let text = format!("{} \nDB_PASSWORD={SECRET}", unit.repeat(200_000 / unit.len()));
        assert!(!Redactor::default().text(&text).contains(SECRET), "{unit}");
    }
}
