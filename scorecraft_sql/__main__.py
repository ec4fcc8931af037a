from scorecraft_sql.cli.commands import main

main(prog_name="scorecraft-sql")
