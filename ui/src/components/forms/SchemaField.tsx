import { Plus, X } from "lucide-react";
import { useId, useState } from "react";
import { indent, items, members, stringValue } from "../../lib/json-text";
import { jsonOf } from "../../lib/schema/exact";
import { asText, type Choice, controlFor, type Property, type Schema, typeOf } from "../../lib/schema/schema";
import { encode, withMember } from "../../lib/schema/values";
import { Button, IconButton } from "../Button";
import { TextArea } from "../Input";
import { Segmented } from "../Segmented";
import { Select } from "../Select";

/** A schema may contain itself, so deeper values are edited as JSON. */
const MAX_DEPTH = 4;
const MAX_FIELDS = 200;
const MAX_CHOICES = 1000;
const UNLISTED = { description: "The schema does not name this. Empty it to leave it out." };

interface ValueProps {
  /** JSON text, or nothing if it is left out. */
  value: string | undefined;
  onChange: (value: string | undefined) => void;
}

interface ControlProps extends ValueProps {
  id?: string;
  name: string;
  schema: Schema;
  root: Schema;
  required: boolean;
  depth: number;
}

function TypedValue(props: ControlProps & { isString: boolean }) {
  const { id, name, schema, required, value, onChange, isString } = props;
  // Kept while it still means the value, so that "1." survives on its way to "1.5".
  const [typed, setTyped] = useState("");
  const stored = isString ? (stringValue(value) ?? value) : value && indent(value);
  const fallback =
    schema.default === undefined ? undefined : (asText(schema.default) ?? jsonOf(schema.default));
  return (
    <TextArea
      id={id}
      name={name}
      aria-label={id ? undefined : name}
      placeholder={fallback && `default: ${fallback}`}
      value={encode(typed, isString) === (value && indent(value)) ? typed : (stored ?? "")}
      onChange={(text) => {
        setTyped(text);
        // Leaving a required string out is never what emptying it means.
        onChange(encode(text, isString) ?? (required && isString ? '""' : undefined));
      }}
    />
  );
}

function ChosenValue({ id, name, required, value, onChange, choices }: ControlProps & { choices: Choice[] }) {
  const all = required ? [...choices] : [{ json: "", label: "not set" }, ...choices];
  // A value that is no longer among the choices would still be sent.
  if (value && !all.some(({ json }) => json === value)) all.push({ json: value, label: value });
  const choose = (json: string) => onChange(json || undefined);
  if (all.length <= 4 && all.map(({ label }) => label).join("").length <= 26) {
    const options = all.map(({ json, label }) => ({ value: json, label }));
    return <Segmented label={name} value={value ?? ""} options={options} onChange={choose} />;
  }
  const options = all.slice(0, MAX_CHOICES).map(({ json, label }) => ({ value: json, label }));
  return <Select id={id} name={name} label={name} value={value ?? ""} options={options} onChange={choose} />;
}

function ListValue({ name, root, depth, required, value, onChange, item }: ControlProps & { item: Schema }) {
  const list = items(value);
  const blank = typeOf(item) === "string" ? '""' : typeOf(item) === "object" ? "{}" : "null";
  const store = (next: string[]) => onChange(next.length > 0 || required ? `[${next.join(",")}]` : undefined);
  return (
    <div className="field-group">
      {list.slice(0, MAX_FIELDS).map((json, at) => (
        <div key={at} className="field-item">
          <Control
            name={`${name}[${at}]`}
            schema={item}
            root={root}
            required
            depth={depth + 1}
            value={json === blank ? undefined : json}
            onChange={(next) => store(list.with(at, next ?? blank))}
          />
          <IconButton
            icon={X}
            once
            label={`Remove ${name}[${at}]`}
            onClick={() => store(list.toSpliced(at, 1))}
          />
        </div>
      ))}
      <Button variant="ghost" icon={Plus} onClick={() => store([...list, blank])}>
        Add an item
      </Button>
    </div>
  );
}

function Control(props: ControlProps) {
  const { schema, root, depth, required, value, onChange } = props;
  const control = controlFor(schema, root);
  const opensWith = (bracket: string) => depth < MAX_DEPTH && (value?.startsWith(bracket) ?? true);
  if (control.kind === "choice") return <ChosenValue {...props} choices={control.choices} />;
  if (control.kind === "array" && opensWith("[")) return <ListValue {...props} item={control.item} />;
  if (control.kind !== "object" || !opensWith("{")) {
    return <TypedValue {...props} isString={control.kind === "string"} />;
  }
  return (
    <div className="field-group">
      {(value || required) && (
        <Fields
          properties={control.properties}
          root={root}
          depth={depth + 1}
          value={value}
          onChange={onChange}
        />
      )}
      {!required && (
        <Button
          once
          variant="ghost"
          icon={value ? X : Plus}
          onClick={() => onChange(value ? undefined : "{}")}
        >
          {value ? "Leave out" : "Fill in"}
        </Button>
      )}
    </div>
  );
}

function Field({ fault, ...props }: ControlProps & { fault?: string }) {
  const id = useId();
  const { name, schema, required } = props;
  const about = asText(schema.description) ?? asText(schema.title);
  return (
    <div className="field" data-invalid={fault !== undefined}>
      <label htmlFor={id}>
        <code>{name}</code>
        <span className="muted">
          {[asText(schema.format) ?? typeOf(schema), required && "required"].filter(Boolean).join(" · ")}
        </span>
      </label>
      <Control {...props} id={id} />
      {fault && <p className="field-fault">{fault}</p>}
      {about && <p className="field-note">{about}</p>}
    </div>
  );
}

interface FieldsProps extends ValueProps {
  properties: Property[];
  root: Schema;
  depth: number;
  faultOf?: (name: string) => string | undefined;
}

/** A field for each property of an object, and for any other member of the value, since that is sent too. */
export function Fields({ properties, root, depth, value, onChange, faultOf }: FieldsProps) {
  const values = members(value);
  const listed = properties.filter(({ name }, at) => at < MAX_FIELDS || values.has(name));
  const others = [...values.keys()]
    .filter((name) => !properties.some((property) => property.name === name))
    .slice(0, MAX_FIELDS)
    .map((name) => ({ name, schema: UNLISTED, required: false }));
  return [...listed, ...others].map((property) => (
    <Field
      key={property.name}
      {...property}
      root={root}
      depth={depth}
      fault={faultOf?.(property.name)}
      value={values.get(property.name)}
      onChange={(next) => onChange(withMember(value, property.name, next))}
    />
  ));
}
