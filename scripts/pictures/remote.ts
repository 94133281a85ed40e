import { connectEngine } from '../../core/runtime/docker/engine/connect.ts';
import { startSshd } from '../../core/runtime/remote/testing/sshd.ts';
import { button, type Scene } from './scene.ts';

let sshd: Awaited<ReturnType<typeof startSshd>>;

export const remote: Scene = async ({ page, shoot }) => {
  await page.locator('[data-engine]').click();
  await page.getByLabel('Add a Linux machine').fill(sshd.shortAddress);
  await page.keyboard.press('Enter');
  await button(page, 'Trust and connect').click();
  await page.locator('[role=dialog] [aria-current]', { hasText: sshd.shortAddress }).waitFor();
  await shoot('remote');
};

/** The other machine is this one's engine, behind an SSH server on loopback. */
remote.prepare = async () => {
  const environment = { ...process.env };
  sshd = await startSshd((await connectEngine()).address.replace('unix://', ''));
  process.env = { ...environment, ...sshd.env, DOCKER_CONFIG: sshd.path('docker') };
  return async () => {
    process.env = environment;
    await sshd.stop();
  };
};
