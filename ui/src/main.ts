// As small as it can be, so that it is still there to tell of a failure in the rest.

import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./app/styles/tokens.css";
import "./app/styles/base.css";
import { showFatalError, showSlowStart, watchForErrors } from "./app/fatal";

watchForErrors();
setTimeout(showSlowStart, 2000);
import("./app/start").then(({ start }) => start()).catch(showFatalError);
