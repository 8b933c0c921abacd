"""An operation for the apps' migrations. The underscore tells Django that it is no migration."""

from django.db import migrations


class AlterToJSONText(migrations.AlterField):
    """Turns a JSONField into a JSONTextField, and leaves a column that is text already alone.

    Such are all of SQLite's, and those that 0.1.0 made on PostgreSQL. Only a new PostgreSQL
    database, which is still empty, has jsonb columns from the earlier migrations.
    """

    def database_forwards(self, app_label, schema_editor, from_state, to_state):
        connection = schema_editor.connection
        if connection.vendor != "postgresql":
            return
        model = to_state.apps.get_model(app_label, self.model_name)
        table, field = model._meta.db_table, model._meta.get_field(self.name)
        with connection.cursor() as cursor:
            columns = connection.introspection.get_table_description(cursor, table)
        [column] = [column for column in columns if column.name == field.column]
        if connection.introspection.get_field_type(column.type_code, column) == "JSONField":
            schema_editor.execute(
                f'ALTER TABLE "{table}" ALTER COLUMN "{field.column}" TYPE text, '
                f"ADD CHECK ({field.db_check(connection)})"
            )

    def database_backwards(self, app_label, schema_editor, from_state, to_state):
        """Leave the text as it is, since that is what 0.1.0 reads."""
