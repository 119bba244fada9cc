// Another process, which aborts the service once none of its threads makes progress.
#pragma once

namespace leaf
{
void startWatchdog();
} // namespace leaf
