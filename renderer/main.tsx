/**
 * The studio's page. `frame/` is the window around the views, each of which has a folder. They
 * share controls (`ui/`) and the window's state (`window/`), and reach core's work through `api/`.
 */
import './api/zod-config.ts';
import './window/moving.ts';
import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './theme/tokens.css';
import './theme/base.css';
import './ui/controls.css';
import './ui/layout.css';
import './ui/overlays.css';
import './frame/frame.css';
import { createRoot } from 'react-dom/client';
import { App } from './frame/App.tsx';
import { beginSession } from './window/session.ts';

beginSession();
// Asked for now, the face is there for the first layout, which is then not done twice.
void document.fonts.load('1em "Inter Variable"');

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
