import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { commands } from "../../bindings";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { members } from "../../lib/json-text";
import { propertiesOf, resolve, type Schema } from "../../lib/schema/schema";
import { isObjectText } from "../../lib/schema/values";
import { TextArea } from "../Input";
import { Fields } from "./SchemaField";

export const faultsQuery = (schema: Schema, text: string) =>
  queryOptions({
    queryKey: keys.manual("faults", schema, text),
    queryFn: () => dataOf(commands.validateInput(JSON.stringify(schema), text)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

interface SchemaFormProps {
  label: string;
  schema: Schema;
  /** A JSON object, as text. */
  value: string;
  onChange: (value: string) => void;
  raw: boolean;
  /** Until the form has been sent once, an empty field is not called a fault. */
  tried: boolean;
}

/** One value, edited as a form made from its schema or as JSON, and checked against it either way. */
export function SchemaForm({ label, schema, value, onChange, raw, tried }: SchemaFormProps) {
  const properties = useMemo(() => propertiesOf(resolve(schema, schema), schema), [schema]);
  const given = members(value);
  const isOpen = ["additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"].some(
    (key) => schema[key],
  );
  const asJson = raw || !isObjectText(value) || (properties.length === 0 && (isOpen || given.size > 0));
  const faults = (useQuery(faultsQuery(schema, value)).data ?? []).filter(
    ({ field }) => tried || asJson || (field !== null && given.has(field)),
  );
  const unplaced = faults.filter(
    ({ field }) => asJson || !(given.has(field ?? "") || properties.some(({ name }) => name === field)),
  );
  return (
    <div className="form">
      {asJson ? (
        <TextArea aria-label={label} rows={4} value={value} onChange={onChange} />
      ) : (
        <Fields
          properties={properties}
          root={schema}
          depth={0}
          value={value}
          onChange={(next) => onChange(next ?? "{}")}
          faultOf={(name) => faults.find(({ field }) => field === name)?.message}
        />
      )}
      {!asJson && properties.length === 0 && <p className="field-note">There is nothing to fill in.</p>}
      {unplaced.map(({ field, message }, at) => (
        <p key={at} className="field-fault">
          {field && given.has(field) ? `${field}: ${message}` : message}
        </p>
      ))}
    </div>
  );
}
