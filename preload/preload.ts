import { contextBridge, ipcRenderer, webUtils } from 'electron';
import { type Bridge, PASTE_MESSAGE, PORT_MESSAGE } from './bridge.ts';

const bridge: Bridge = {
  // Older Electron has only File.path, and current Electron only webUtils.
  pathOf: (file) => webUtils?.getPathForFile(file) || (file as { path?: string }).path || '',
  paste() {
    if (navigator.userActivation.isActive) ipcRenderer.send(PASTE_MESSAGE);
  },
};

contextBridge.exposeInMainWorld('rangeStudio', bridge);

// A port cannot cross the context bridge, but it can ride on a window message.
window.addEventListener('message', ({ source, data, ports }) => {
  if (source === window && data === PORT_MESSAGE) ipcRenderer.postMessage(data, null, [...ports]);
});
