import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { members } from "../../lib/json-text";
import { describeFault, faultsQuery } from "../../lib/schema/faults";
import { type Property, propertiesOf, resolve, type Schema } from "../../lib/schema/schema";
import { isObjectText } from "../../lib/schema/values";
import { JsonEditor } from "../json-editor/JsonEditor";
import { Fields } from "./SchemaField";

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

function Form({ schema, value, onChange, tried, properties }: SchemaFormProps & { properties: Property[] }) {
  const given = members(value);
  const faults = (useQuery(faultsQuery(schema, value)).data ?? []).filter(
    ({ field }) => tried || (field !== null && given.has(field)),
  );
  const unplaced = faults.filter(
    ({ field }) => !(given.has(field ?? "") || properties.some(({ name }) => name === field)),
  );
  function faultOf(name: string) {
    const fault = faults.find(({ field }) => field === name);
    return fault && describeFault(fault, 1);
  }
  return (
    <>
      <Fields
        properties={properties}
        root={schema}
        depth={0}
        value={value}
        onChange={(next) => onChange(next ?? "{}")}
        faultOf={faultOf}
      />
      {properties.length === 0 && <p className="field-note">There is nothing to fill in.</p>}
      {unplaced.map((fault, at) => (
        <p key={at} className="field-fault">
          {describeFault(fault)}
        </p>
      ))}
    </>
  );
}

/** One value, edited as a form made from its schema or as JSON, and checked against it either way. */
export function SchemaForm(props: SchemaFormProps) {
  const { label, schema, value, onChange, raw } = props;
  const properties = useMemo(() => propertiesOf(resolve(schema, schema), schema), [schema]);
  const isOpen = ["additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"].some(
    (key) => schema[key],
  );
  const hasNoForm = !isObjectText(value) || (properties.length === 0 && (isOpen || members(value).size > 0));
  // The editor must not turn into a form under the keys, at the moment that its text comes right.
  const [isTyping, setTyping] = useState(false);
  return (
    <div className="form">
      {raw || hasNoForm || isTyping ? (
        // biome-ignore lint/a11y/noStaticElementInteractions: it only notes that the editor has the focus.
        <div onFocus={() => setTyping(!raw)} onBlur={() => setTyping(false)}>
          <JsonEditor label={label} schema={schema} value={value} onChange={onChange} />
        </div>
      ) : (
        <Form {...props} properties={properties} />
      )}
    </div>
  );
}
