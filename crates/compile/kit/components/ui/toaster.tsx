import { Toast, ToastClose, ToastDescription, ToastProvider, ToastTitle, ToastViewport } from "@/components/ui/toast";
import { useToast } from "@/hooks/use-toast";

/** Shows what `toast()` from `@/hooks/use-toast` is given. */
export function Toaster() {
  const { toasts, dismiss } = useToast();
  return (
    <ToastProvider>
      {toasts.map(({ id, title, description, action, onOpenChange, ...props }) => (
        <Toast
          key={id}
          {...props}
          onOpenChange={(open) => {
            onOpenChange?.(open);
            if (!open) dismiss(id);
          }}
        >
          <div className="min-w-0 grow">
            {title && <ToastTitle>{title}</ToastTitle>}
            {description && <ToastDescription>{description}</ToastDescription>}
          </div>
          {action}
          <ToastClose />
        </Toast>
      ))}
      <ToastViewport />
    </ToastProvider>
  );
}
