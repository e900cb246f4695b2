// A real VS Code workbench with the packaged extension installed, driven through Playwright.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { DESKTOP_DOWNLOAD, installTestEditor, findChromium, hasDesktop, ROOT } from '../../scripts/editors.ts';

import { createTempDirectory } from './environment.ts';
import { writeFiles } from './repository.ts';

const TIMEOUT_MS = Number(process.env.FIXPROOF_TEST_TIMEOUT_MS ?? 90_000);
/** Limits one attempt of an action that `waitUntil` retries. */
const RETRY_OPTIONS = { timeout: 5000 };
const VIEWPORT = { width: 1400, height: 860 };
const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
/** Disables the marketplace, and the login shell whose environment would replace `env`. */
const SERVER_ENV = { EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' };
/** Each theme's name, its selector on the workbench, and its selector on a webview's body. */
const THEMES = {
  light: ['Light Modern', '.vs', '.vscode-light'],
  contrast: ['Dark High Contrast', '.hc-black', '.vscode-high-contrast'],
  dark: ['Dark Modern', '.vs-dark', '.vscode-dark'],
};
const BASE_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': THEMES.dark[0],
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'security.workspace.trust.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'remote.autoForwardPorts': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'window.menuStyle': 'custom',
  'window.dialogStyle': 'custom',
  'typescript.tsserver.useSyntaxServer': 'always',
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'editor.cursorBlinking': 'solid',
  'files.autoSave': 'off',
  'terminal.integrated.gpuAcceleration': 'off',
  // It would refresh the index of a checkout that the tests compare byte for byte.
  'git.enabled': false,
};

/** Polls `predicate` until it returns a truthy value, and returns that value. */
export async function waitUntil(predicate, description = String(predicate)) {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const result = await predicate();
    if (result) return result;
  }
  throw new Error(`Timed out after ${TIMEOUT_MS} ms waiting for ${description}`);
}

/** Starts `program` in its own process group, and waits for output that matches `addressPattern`. */
async function startServerProcess([program, ...args], env, addressPattern: RegExp) {
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const kill = () =>
    child.exitCode ??
    child.signalCode ??
    (process.platform === 'win32' ? child.kill() : process.kill(-Number(child.pid), 'SIGKILL'));
  process.once('exit', kill);
  await waitUntil(() => addressPattern.test(output) || child.exitCode !== null, `${program} to start`);
  if (child.exitCode !== null) throw new Error(`${program} exited with code ${child.exitCode}:\n${output}`);
  return { url: addressPattern.exec(output)[1], stop: () => (kill(), exited) };
}

async function launchServer({ node, server }, profile, install, env) {
  const base = [server, ...profile, '--config', path.join(createTempDirectory('config'), 'config.yaml')];
  await promisify(execFile)(node, [...base, ...install], { env });
  const flags = ['--auth', 'none', '--bind-addr', '127.0.0.1:0', '--disable-telemetry', '--disable-update-check'];
  const [{ url, stop }, browser] = await Promise.all([
    startServerProcess([node, ...base, ...flags], { ...env, ...SERVER_ENV }, /listening on (http:\S+)/),
    chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', LOOPBACK_ONLY] }),
  ]);
  const permissions = ['clipboard-read', 'clipboard-write'];
  const context = await browser.newContext({ viewport: VIEWPORT, permissions, reducedMotion: 'reduce' });
  return {
    async open(target) {
      const page = await context.newPage();
      const kind = target.endsWith('.code-workspace') ? 'workspace' : 'folder';
      await page.goto(`${url}?${kind}=${encodeURIComponent(target)}`, { waitUntil: 'commit', timeout: TIMEOUT_MS });
      const close = async () => {
        // Leaving the page ends its extension host; merely closing it would keep that waiting for a reconnection.
        page.on('dialog', (dialog) => dialog.accept());
        await page.goto('about:blank');
        await page.close();
      };
      return { page, close };
    },
    close: () => browser.close().finally(stop),
  };
}

async function launchDesktop({ desktop }, profile, install, env) {
  const { runVSCodeCommand } = await import('@vscode/test-electron');
  await runVSCodeCommand([...profile, ...install], { ...DESKTOP_DOWNLOAD, spawn: { env } });
  const flags = ['--no-sandbox', '--disable-gpu', '--use-inmemory-secretstorage', '--remote-debugging-port=0'];
  return {
    async open(target) {
      const command = [...(hasDesktop ? [] : ['xvfb-run', '-a']), desktop, ...profile, ...flags, target];
      const { url, stop } = await startServerProcess(command, env, /DevTools listening on (ws:\S+)/);
      const browser = await chromium.connectOverCDP(url);
      const page = await waitUntil(() => browser.contexts()[0]?.pages()[0], 'a window');
      await page.setViewportSize(VIEWPORT);
      return { page, close: () => browser.close().finally(stop) };
    },
    close: async () => {},
  };
}

function createWindowDriver(page) {
  const panel = page.frameLocator('iframe.webview[src*="extensionId=fixproof"]').frameLocator('#active-frame');
  const gateCard = panel.getByRole('region', { name: 'Your decision' });
  const picker = page.locator('.quick-input-widget');
  const locateLine = (text) => page.locator('.view-line:visible').filter({ hasText: text }).last();
  const waitUntilReady = () =>
    page
      .getByRole('tab', { name: /^Fixproof/ })
      .first()
      .waitFor();

  const locateOption = (text) => picker.getByRole('option').filter({ hasText: text, hasNotText: '(proposed)' }).first();

  /** Types `typed` into the open quick pick, and clicks the option that contains `text`. */
  async function pickOption(text, typed = text) {
    await picker.locator('input[type=text]').fill(typed);
    await locateOption(text).click();
  }

  // The panel and the terminal capture key presses, so move the focus to the status bar.
  const leavePanel = () => page.locator('.part.statusbar').click({ position: { x: 700, y: 5 } });

  async function runCommand(title) {
    // Retry: a palette that opens before the extensions are loaded never lists their commands, and the panel closes
    // the palette if it takes the focus.
    await waitUntil(async () => {
      try {
        await leavePanel();
        await page.keyboard.press('F1');
        await picker.locator('input[type=text]').fill(`>${title}`, RETRY_OPTIONS);
        await locateOption(title).waitFor(RETRY_OPTIONS);
        return true;
      } catch {
        return page.keyboard.press('Escape');
      }
    }, `the command ${title}`);
    await locateOption(title).click();
  }

  /** Shows or hides the secondary side bar, which contains the panel. */
  async function setPanelVisible(isVisible) {
    const sideBar = page.locator('.part.auxiliarybar');
    if ((await sideBar.isVisible()) !== isVisible) await runCommand('View: Toggle Secondary Side Bar Visibility');
    await sideBar.waitFor({ state: isVisible ? 'visible' : 'hidden' });
  }

  async function pressChord(key) {
    await page.keyboard.press('ControlOrMeta+k');
    await page.keyboard.press(key);
  }

  async function setTheme([name, workbenchSelector, webviewSelector]) {
    await leavePanel();
    for (const key of ['k', 't']) await page.keyboard.press(`ControlOrMeta+${key}`);
    await pickOption(name);
    await page.locator(`.monaco-workbench${workbenchSelector}`).waitFor();
    await picker.waitFor({ state: 'hidden' });
    // The toolkit applies the theme's variables in the animation frame after the class changes.
    await panel
      .locator(`body${webviewSelector}`)
      .evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  }

  return {
    page,
    panel,
    picker,
    waitUntilReady,
    pickOption,
    runCommand,
    pressChord,
    setPanelVisible,
    gateCard,
    openSidebar: () =>
      page
        .locator('.activitybar')
        .getByRole('tab', { name: /^Fixproof/ })
        .click(),
    locateRow: (name) => page.getByRole('treeitem', { name }),
    locateNotification: (text) => page.locator('.notification-toast').filter({ hasText: text }),
    /** While the panel is visible, it shows Fixproof's notifications itself. */
    locatePanelNotification: (text) => panel.getByRole('region', { name: 'Notifications' }).filter({ hasText: text }),
    typeMessage: (text) => panel.getByRole('textbox', { name: 'Message', exact: true }).fill(text),
    clickButton: (name) => panel.getByRole('button', { name, exact: true }).click(),
    waitForGate: (title) => gateCard.getByText(title).first().waitFor(),
    waitForOutcome: (text) => panel.getByRole('region', { name: 'Outcome' }).getByText(text).first().waitFor(),

    locateLine,

    /** Types `typed` at the end of the line that contains `text`, without saving. */
    async typeAfter(text, typed) {
      await locateLine(text).click();
      await page.keyboard.press('End');
      await page.keyboard.insertText(typed);
      await page.locator('.tab.dirty').first().waitFor();
    },

    async openFile(name) {
      await runCommand('Go to File...');
      await pickOption(path.basename(name), name);
      await page.getByRole('tab', { name: path.basename(name), selected: true }).waitFor();
    },

    async submitInput(text) {
      await picker.locator('input:visible').last().fill(text);
      await page.keyboard.press('Enter');
    },

    async runContextMenuItem(target, name) {
      const item = page.getByRole('menuitem', { name, exact: true });
      // Retry, because the menu closes if the panel takes the focus.
      await waitUntil(async () => {
        // The hover of the row under the pointer would cover the next row.
        await page.mouse.move(700, 5);
        try {
          await target.click({ button: 'right' });
          await item.hover(RETRY_OPTIONS);
          await item.and(page.locator(':focus')).waitFor(RETRY_OPTIONS);
          return true;
        } catch {
          return page.keyboard.press('Escape');
        }
      }, `the menu item ${name}`);
      await page.keyboard.press('Enter');
    },

    async reload() {
      await Promise.all([page.waitForEvent('load'), runCommand('Developer: Reload Window')]);
      await waitUntilReady();
    },

    /** Calls `callback` in each theme, ending with the default theme. */
    async forEachTheme(callback) {
      for (const [name, theme] of Object.entries(THEMES)) await setTheme(theme).then(() => callback(name));
    },

    /** Saves a screenshot if FIXPROOF_TEST_SCREENSHOTS names a directory. */
    async saveScreenshot(name, { themed = false } = {}) {
      const directory = process.env.FIXPROOF_TEST_SCREENSHOTS;
      const save = (theme) => page.screenshot({ path: `${directory}/${name}-${theme}.png` });
      if (directory) await (themed ? this.forEachTheme(save) : save('dark'));
    },
  };
}

async function packageExtension() {
  const vsix = path.join(createTempDirectory('vsix'), 'extension.vsix');
  const script = [path.join(ROOT, 'scripts', 'package.ts'), vsix];
  await promisify(execFile)(process.execPath, script, { cwd: ROOT });
  return vsix;
}

/**
 * Packages the build and installs it, beside copies of any further `extensions` (directories).
 * `open` takes a directory or a workspace file; windows are used one at a time.
 */
export async function startWorkbench({ env = {}, extensions = [] }: any = {}) {
  const directory = createTempDirectory('workbench');
  const userData = path.join(directory, 'data');
  const profile = ['--user-data-dir', userData, '--extensions-dir', path.join(directory, 'extensions')];
  for (const each of extensions)
    fs.cpSync(each, path.join(directory, 'extensions', path.basename(each)), { recursive: true });
  const [editor, vsix] = await Promise.all([installTestEditor(), packageExtension()]);
  const install = ['--install-extension', vsix];
  const isDesktop = 'desktop' in editor;
  const launch = isDesktop ? launchDesktop : launchServer;
  const launched = await launch(editor as any, profile, install, { ...process.env, ...env });
  return {
    vsixBytes: fs.statSync(vsix).size,
    close: launched.close,
    async open(target, settings = {}) {
      writeFiles(userData, { 'User/settings.json': JSON.stringify({ ...BASE_SETTINGS, ...settings }) });
      // A server reads machine-scoped settings from a file of their own.
      if (!isDesktop) writeFiles(userData, { 'Machine/settings.json': JSON.stringify(settings) });
      const { page, close } = await launched.open(target);
      page.setDefaultTimeout(TIMEOUT_MS);
      // A browser cannot delay a reload until unsaved text is backed up, so tests wait for the backup file.
      const waitForBackup = (scheme) =>
        waitUntil(() =>
          fs
            .readdirSync(userData, { recursive: true, encoding: 'utf8' })
            .some((file) => path.dirname(file).endsWith(scheme)),
        );
      const window = { ...createWindowDriver(page), close, waitForBackup };
      await window.waitUntilReady();
      return window;
    },
  };
}
