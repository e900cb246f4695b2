import { joinPath, type ProjectDetector } from '../project.ts';

export const parseModuleName = (goMod: string): string | undefined => /^module\s+"?([^\s"]+)/m.exec(goMod)?.[1];

export const goDetector: ProjectDetector = {
  manifestPattern: /^go\.mod$/,
  detect: (source) =>
    source.findDirectories(goDetector.manifestPattern).map((directory) => {
      const goMod = source.getText(joinPath(directory, 'go.mod'));
      const needsDownloads = /^require\b/m.test(goMod) && !source.has(joinPath(directory, 'vendor/modules.txt'));
      return {
        directory,
        ecosystem: 'go',
        name: parseModuleName(goMod),
        // `go test` also builds every package and runs the high-confidence checks of `go vet`.
        steps: [{ kind: 'test', command: 'go test -json ./...' }],
        install: needsDownloads ? { directory, command: 'go mod download' } : undefined,
        formatter: { files: /\.go$/, command: ['gofmt', '-w'] },
      };
    }),
};
