import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { PanelMessage, PanelCommands } from '../src/presentation/protocol.ts';

/** Unsent messages and edited texts, keyed by run. They persist when the panel is hidden or the window reloads. */
type Drafts = Record<string, string>;

declare function acquireVsCodeApi(): {
  postMessage(message: PanelMessage): void;
  getState(): Drafts | undefined;
  setState(state: Drafts): void;
};

const api = acquireVsCodeApi();

export const sendReady = (): void => api.postMessage({ type: 'ready' });

/** The id of the run on screen. Commands target it, even if the host has selected another run since. */
export const RunIdContext = createContext<string | undefined>(undefined);

export type CommandSender = <Name extends keyof PanelCommands>(command: Name, args?: PanelCommands[Name]) => void;

export function useCommandSender(): CommandSender {
  const run = useContext(RunIdContext);
  return (command, args) => api.postMessage({ type: 'command', command, args: { run, ...args } });
}

export const getDraft = (key: string): string => api.getState()?.[key] ?? '';

export function saveDraft(key: string, text: string): void {
  const { [key]: _old, ...others } = api.getState() ?? {};
  api.setState(text ? { ...others, [key]: text } : others);
}

/** Like `useState`, for a text that is stored under `key`. */
export function useDraft(key: string): [text: string, setText: (text: string) => void] {
  const [, requestRender] = useState({});
  const setText = (text: string) => {
    saveDraft(key, text);
    requestRender({});
  };
  return [getDraft(key), setText];
}
