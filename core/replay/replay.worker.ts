import { folderSource } from '../evidence/folder-source.ts';
import type { VerifyProgress } from '../evidence/report.ts';
import { serveJob } from '../evidence/worker-job.ts';
import { readRecording } from './read-recording.ts';

serveJob<string, VerifyProgress>((folder, onProgress) =>
  readRecording(folderSource(folder), { onProgress }),
);
