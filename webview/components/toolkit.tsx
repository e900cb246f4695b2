// The toolkit is archived upstream, so only this module imports it.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
} from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h } from 'preact';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeCheckbox(), vsCodeDropdown(), vsCodeOption());

const createToolkitElement = (tag: string, props: object, children?: ComponentChildren) =>
  h(`vscode-${tag}`, props, children);

const getEventField = (event: Event) => event.currentTarget as HTMLInputElement;

export function Button(props: {
  primary?: boolean;
  disabled?: boolean;
  title?: string;
  onClick(this: void): void;
  children: ComponentChildren;
}) {
  const { primary, disabled, title, children } = props;
  // Ignore the second click of a double click, which would hit the next gate's button.
  const onClick = ({ detail }: MouseEvent) => detail > 1 || disabled || props.onClick();
  return createToolkitElement(
    'button',
    { appearance: primary ? 'primary' : 'secondary', disabled, title, onClick },
    children,
  );
}

export function Checkbox(props: { checked: boolean; onChange(checked: boolean): void; children: string }) {
  const onChange = (event: Event) => props.onChange(getEventField(event).checked);
  return createToolkitElement(
    'checkbox',
    { checked: props.checked, 'aria-label': props.children, onChange },
    props.children,
  );
}

export function Dropdown<Value extends string>(props: {
  label: string;
  value: Value;
  options: [Value, string][];
  onChange(value: Value): void;
}) {
  const onChange = (event: Event) => {
    const value = getEventField(event).value as Value;
    if (value !== props.value) props.onChange(value);
  };
  const options = props.options.map(([value, text]) => createToolkitElement('option', { value, key: value }, text));
  return createToolkitElement(
    'dropdown',
    { 'aria-label': props.label, title: props.label, 'current-value': props.value, onChange },
    options,
  );
}
