import {
  isInside,
  joinPath,
  listAncestors,
  parseToml,
  type Project,
  type ProjectDetector,
  type ProjectStep,
  type SourceTree,
} from '../project.ts';

interface CargoManifest {
  package?: { name?: string; edition?: unknown };
  lints?: { clippy?: object };
  workspace?: Pick<CargoManifest, 'package' | 'lints'> & { exclude?: string[] };
}

export const parseCargoManifest = (text: string): CargoManifest => parseToml(text);

function createProject(source: SourceTree, directory: string, manifest: CargoManifest): Project {
  const { package: crate, lints, workspace } = manifest;
  const hasClippyFile = ['clippy.toml', '.clippy.toml'].some((name) => source.has(joinPath(directory, name)));
  const steps: ProjectStep[] = [{ kind: 'test', command: 'cargo test --workspace --no-fail-fast' }];
  if (hasClippyFile || (lints?.clippy ?? workspace?.lints?.clippy))
    steps.push({ kind: 'lint', command: 'cargo clippy --workspace --message-format short' });
  const editions = [crate?.edition, workspace?.package?.edition];
  const edition = editions.find((value) => typeof value === 'string') ?? (crate ? '2015' : '2021');
  return {
    directory,
    ecosystem: 'cargo',
    name: crate?.name,
    steps,
    install: { directory, command: 'cargo fetch' },
    formatter: { files: /\.rs$/, command: ['rustfmt', '--edition', edition] },
  };
}

export const cargoDetector: ProjectDetector = {
  manifestPattern: /^Cargo\.toml$/,
  detect(source) {
    // Every crate reads the manifests of its ancestors, so each is parsed only once.
    const manifests = new Map<string, CargoManifest>();
    const getManifest = (directory: string) => {
      const manifest =
        manifests.get(directory) ?? parseCargoManifest(source.getText(joinPath(directory, 'Cargo.toml')));
      manifests.set(directory, manifest);
      return manifest;
    };
    const isInWorkspace = (directory: string, workspaceRoot: string) => {
      const { workspace } = getManifest(workspaceRoot);
      const excludedDirectories = [workspace?.exclude ?? []]
        .flat()
        .flatMap((name) => (typeof name === 'string' ? joinPath(workspaceRoot, name, '.') : []));
      return !!workspace && !excludedDirectories.some((excluded) => isInside(directory, excluded));
    };
    const isWorkspaceMember = (directory: string) =>
      !getManifest(directory).workspace &&
      listAncestors(directory).some((ancestor) => isInWorkspace(directory, ancestor));
    return source
      .findDirectories(cargoDetector.manifestPattern)
      .filter((directory) => !isWorkspaceMember(directory))
      .map((directory) => createProject(source, directory, getManifest(directory)));
  },
};
